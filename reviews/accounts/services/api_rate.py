"""The rate limit of API tokens, shared by all web processes."""

import threading
from collections import Counter
from datetime import datetime

from django.conf import settings
from django.db.models import Case, F, Q, When
from django.db.models.functions import Greatest
from django.utils import timezone

from reviews.accounts.models import ApiToken


class RateAllowance:
    """The requests that this process has reserved and not yet used.

    To avoid a write for each request, a process reserves a second's worth from the token's row at a time.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._minute = 0
        self._left: Counter[str] = Counter()

    def spend(self, token: ApiToken) -> int:
        """Returns 0 if the request may go ahead, and otherwise the seconds to wait."""
        now = timezone.now()
        minute = int(now.timestamp()) // 60
        with self._lock:
            if minute != self._minute:
                self._minute, self._left = minute, Counter()
            left = self._left
            if left[token.digest]:
                left[token.digest] -= 1
                return 0
        if not (reserved := _reserve_requests(token, minute, now)):
            return 60 - now.second
        with self._lock:
            left[token.digest] += reserved - 1
        return 0


def _reserve_requests(token: ApiToken, minute: int, now: datetime) -> int:
    """Returns how many were reserved. The same write records the token's last use."""
    portion = max(1, settings.API_REQUESTS_PER_MINUTE // 60)
    max_already_reserved = settings.API_REQUESTS_PER_MINUTE - portion
    if token.rate_minute >= minute and token.rate_drawn > max_already_reserved:
        return 0  # A flood must not queue for the database's write lock.
    is_new_minute = Q(rate_minute__lt=minute)
    rows = ApiToken.objects.filter(
        is_new_minute | Q(rate_drawn__lte=max_already_reserved), pk=token.pk
    ).update(
        rate_drawn=Case(When(is_new_minute, then=portion), default=F("rate_drawn") + portion),
        rate_minute=Greatest("rate_minute", minute),  # Another machine's clock may be ahead.
        last_used_at=now,
    )
    return portion * rows
