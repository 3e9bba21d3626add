"""A reporting period: a range of whole days in a time zone."""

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
        """The first and last instants. Filtering on these can use an index, which a cast to a date cannot."""
        start = datetime.combine(self.first, time.min, self.zone)
        return start, datetime.combine(self.last, time.max, self.zone)

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        """The first instant of the period and the first instant after it, in UTC."""
        end = datetime.combine(self.last + timedelta(1), time.min, self.zone)
        return self.moments[0].astimezone(UTC), end.astimezone(UTC)

    def split(self, *, days: int) -> list["Period"]:
        starts = [self.first + timedelta(n) for n in range(0, (self.last - self.first).days + 1, days)]
        return [Period(start, min(start + timedelta(days - 1), self.last), self.zone) for start in starts]
