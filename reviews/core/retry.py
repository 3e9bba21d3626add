"""The number of attempts and the delay between them, for work that failed temporarily."""

import random
from datetime import timedelta

MAX_ATTEMPTS = 3
_FIRST_DELAY = timedelta(seconds=5)


def backoff(attempt: int) -> timedelta:
    """The wait after a failed attempt: about 5 s, then 20 s, with jitter so that retries spread out."""
    growth: int = 4 ** (attempt - 1)
    return _FIRST_DELAY * growth * random.uniform(0.75, 1.25)
