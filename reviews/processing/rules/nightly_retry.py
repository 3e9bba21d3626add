"""When technical failures get another try."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

RETRY_AT = time(2)  # In the company's time zone.
MAX_RETRIES = 3  # In an invoice's whole life.


def last_retry_time(now: datetime, zone: ZoneInfo) -> datetime:
    """There is one each day, also when a change of the clocks skips or repeats that hour."""
    today = now.astimezone(zone).date()
    moments = (datetime.combine(today - timedelta(days), RETRY_AT, zone).astimezone(UTC) for days in (0, 1))
    return next(moment for moment in moments if moment <= now)
