"""Counting attempts against a limit."""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from django.db.models import QuerySet
from django.utils import timezone

from reviews.accounts.models import AttemptCount
from reviews.core.lock import assert_locked


@dataclass(frozen=True, slots=True)
class AttemptLimit:
    """So many attempts within the period bar any more for as long again."""

    kind: AttemptCount.Kind
    attempts: int
    period: timedelta

    def barred(self) -> QuerySet[AttemptCount]:
        return AttemptCount.objects.filter(
            kind=self.kind, count__gte=self.attempts, ends_at__gt=timezone.now()
        )

    def minutes_left(self, key: str) -> int:
        """0 if the key is not barred."""
        counted = self.barred().filter(key=key).first()
        return max(1, ceil((counted.ends_at - timezone.now()) / timedelta(minutes=1))) if counted else 0

    def count(self, key: str) -> bool:
        """True if this attempt was the last one allowed."""
        assert_locked()
        now = timezone.now()
        counted = AttemptCount.objects.filter(kind=self.kind, key=key, ends_at__gt=now).first()
        if counted is None:
            self.forget(key)
            counted = AttemptCount(kind=self.kind, key=key, ends_at=now + self.period)
        counted.count += 1
        if is_last := counted.count == self.attempts:
            counted.ends_at = now + self.period
        counted.save()
        return is_last

    def forget(self, key: str) -> None:
        AttemptCount.objects.filter(kind=self.kind, key=key).delete()


def try_again_in(minutes: int) -> str:
    return f"Try again in {minutes} minute{'s' * (minutes > 1)}"
