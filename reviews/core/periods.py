"""A run of whole days, as a report covers it."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

_EARLIEST, _LATEST = date(1900, 1, 1), date(9000, 1, 1)


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    zone: tzinfo

    @classmethod
    def ending(cls, last: date, *, days: int, zone: tzinfo) -> "Period":
        return cls(last - timedelta(days=days - 1), last, zone)

    @classmethod
    def between(cls, first: date | None, last: date | None, zone: tzinfo) -> "Period":
        """Either end may be left open."""
        first, last = (min(max(day, _EARLIEST), _LATEST) for day in (first or _EARLIEST, last or _LATEST))
        return cls(first, last, zone)

    @property
    def moments(self) -> tuple[datetime, datetime]:
        """Its first and last instants. A range of these can use an index, which a cast to a date cannot."""
        return datetime.combine(self.first, time.min, self.zone), datetime.combine(
            self.last, time.max, self.zone
        )

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        """Its first instant and the first one after it, in UTC."""
        start, end = (
            datetime.combine(day, time.min, self.zone) for day in (self.first, self.last + timedelta(1))
        )
        return start.astimezone(UTC), end.astimezone(UTC)

    def split(self, *, days: int) -> list["Period"]:
        starts = [self.first + timedelta(n) for n in range(0, (self.last - self.first).days + 1, days)]
        return [Period(start, min(start + timedelta(days - 1), self.last), self.zone) for start in starts]
