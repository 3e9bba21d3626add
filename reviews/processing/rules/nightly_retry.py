"""The schedule for retrying technical failures."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

RETRY_AT = time(2)  # In the company's time zone.
MAX_RETRIES = 3  # For each invoice, in total.


def last_retry_time(now: datetime, zone: ZoneInfo) -> datetime:
    """There is exactly one each day, even when a clock change skips or repeats that hour."""
    today = now.astimezone(zone).date()
    moments = (datetime.combine(today - timedelta(days), RETRY_AT, zone).astimezone(UTC) for days in (0, 1))
    return next(moment for moment in moments if moment <= now)
