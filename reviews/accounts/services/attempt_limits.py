"""Count sign-in and password reset attempts against a limit."""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from django.db.models import QuerySet
from django.utils import timezone

from reviews.accounts.models import AttemptCount
from reviews.core.lock import assert_locked


@dataclass(frozen=True, slots=True)
class AttemptLimit:
    """After `attempts` attempts within `period`, a key is locked for another `period`."""

    kind: AttemptCount.Kind
    attempts: int
    period: timedelta

    def locked(self) -> QuerySet[AttemptCount]:
        return AttemptCount.objects.filter(
            kind=self.kind, count__gte=self.attempts, ends_at__gt=timezone.now()
        )

    def minutes_left(self, key: str) -> int:
        """0 if the key is not locked."""
        row = self.locked().filter(key=key).first()
        return max(1, ceil((row.ends_at - timezone.now()) / timedelta(minutes=1))) if row else 0

    def record_attempt(self, key: str) -> bool:
        """True if this attempt was the last one allowed."""
        assert_locked()
        now = timezone.now()
        row = AttemptCount.objects.filter(kind=self.kind, key=key, ends_at__gt=now).first()
        if row is None:
            self.clear(key)
            row = AttemptCount(kind=self.kind, key=key, ends_at=now + self.period)
        row.count += 1
        if is_last := row.count == self.attempts:
            row.ends_at = now + self.period
        row.save()
        return is_last

    def clear(self, key: str) -> None:
        AttemptCount.objects.filter(kind=self.kind, key=key).delete()


def try_again_in(minutes: int) -> str:
    return f"Try again in {minutes} minute{'s' * (minutes > 1)}"
