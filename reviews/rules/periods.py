"""A run of whole days, as a report covers it."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    zone: tzinfo

    @classmethod
    def ending(cls, last: date, *, days: int, zone: tzinfo) -> "Period":
        return cls(last - timedelta(days=days - 1), last, zone)

    @property
    def moments(self) -> tuple[datetime, datetime]:
        """Its first and last instants. A range of these can use an index, which a cast to a date cannot."""
        return datetime.combine(self.first, time.min, self.zone), datetime.combine(
            self.last, time.max, self.zone
        )

    def split(self, *, days: int) -> list["Period"]:
        starts = [self.first + timedelta(n) for n in range(0, (self.last - self.first).days + 1, days)]
        return [Period(start, min(start + timedelta(days - 1), self.last), self.zone) for start in starts]
