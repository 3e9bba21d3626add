"""Daily counts of invoices and of time in status, which keep reports on long periods fast.

Days are in UTC, so a change of the company's time zone does not affect them. The partial days at either
end of a period are counted from the source rows.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import reduce
from operator import or_
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Case, Count, Func, Q, QuerySet, Sum, When

from reviews.core.periods import Period
from reviews.invoices.models import LISTED, Invoice, Stay
from reviews.reporting.derived.table import DerivedModel, Trigger

TimeRange = tuple[datetime, datetime]  # The start is included, and the end is not.
_DAY = timedelta(days=1)


class UTCDay(Func):
    """Unlike `TruncDate` on SQLite, this calls no Python function, so a trigger can use it."""

    template = "(%(expressions)s AT TIME ZONE 'UTC')::date"
    output_field = models.DateField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="substr(%(expressions)s, 1, 10)", **extra)


class DurationBand(Func):
    """A whole_days number rounded down to its first digit, as 4,567 to 4,000. A negative number gives 0."""

    template = (
        "CASE WHEN %(expressions)s > 0 THEN CAST(substr(substr(CAST(%(expressions)s AS text), 1, 1) "
        "|| '000000000000000000', 1, length(CAST(%(expressions)s AS text))) AS bigint) ELSE 0 END"
    )
    output_field = models.BigIntegerField()


class InvoiceCount(DerivedModel):
    pk = models.CompositePrimaryKey("state", "failure_reason", "route", "is_submitted", "is_corrected", "day")
    state = models.TextField()
    failure_reason = models.TextField()
    route = models.TextField()
    is_submitted = models.BooleanField()
    is_corrected = models.BooleanField()
    day = models.DateField()
    size = models.IntegerField()


class StayCount(DerivedModel):
    pk = models.CompositePrimaryKey("state", "band", "day")
    state = models.TextField()
    band = models.BigIntegerField()
    day = models.DateField()
    size = models.IntegerField()


@dataclass(frozen=True)
class DailyCountTable:
    """Counts `rows` by the model's key: fields or annotations of `rows`, and `day`, the date of `moment`."""

    model: type[models.Model]
    rows: QuerySet[Any]
    moment: str

    @property
    def name(self) -> str:
        return self.model._meta.db_table

    def count(self, *names: str, period: Period | None = None, where: Q | None = None) -> Counter[Any]:
        """The number of rows for each tuple of the named values. `where` may use only key fields."""
        days, rows = self.model._default_manager.filter(where or Q()), self.rows.filter(where or Q())
        whole_days, ends = _split_into_days(period) if period else ((date.min, date.max), [])
        counts = [*days.filter(day__range=whole_days).values_list(*names).annotate(count=Sum("size"))]
        for end in ends:
            counts += rows.filter(self._within(end)).values_list(*names).annotate(count=Count("*"))
        totals = Counter[Any]()
        for *values, count in counts:
            totals[tuple(values)] += count
        return totals

    def count_in_each(self, periods: Sequence[Period], name: str) -> list[Counter[Any]]:
        """For each consecutive period, the number of rows with each value of one field."""
        whole_days, ends = zip(*map(_split_into_days, periods), strict=True)
        totals = [Counter[Any]() for _ in periods]
        index_of = {
            first + _DAY * n: index
            for index, (first, last) in enumerate(whole_days)
            for n in range((last - first).days + 1)
        }
        days = self.model._default_manager.filter(day__range=(whole_days[0][0], whole_days[-1][1]))
        for day, value, count in days.values_list("day", name).annotate(count=Sum("size")):
            if day in index_of:
                totals[index_of[day]][value] += count
        if spans := [span for pair in ends for span in pair]:
            before = (When(**{f"{self.moment}__lte": p.moments[1]}, then=n) for n, p in enumerate(periods))
            rows = self.rows.filter(reduce(or_, map(self._within, _merge_adjacent(spans))))
            rows = rows.annotate(index=Case(*before))
            for index, value, count in rows.values_list("index", name).annotate(count=Count("*")):
                totals[index][value] += count
        return totals

    def build(self, connection: BaseDatabaseWrapper) -> Iterator[str]:
        fields = self.model._meta.concrete_fields
        columns = ", ".join(f"{field.column} {field.db_type(connection)} NOT NULL" for field in fields)
        clustered = " WITHOUT ROWID" * (connection.vendor == "sqlite")
        yield f"CREATE TABLE {self.name} ({columns}, PRIMARY KEY ({self._key})){clustered}"
        rows = self._select_keys(connection)
        yield f"INSERT INTO {self.name} SELECT {self._key}, count(*) FROM ({rows}) AS r GROUP BY {self._key}"

    def triggers(self, connection: BaseDatabaseWrapper) -> Iterator[Trigger]:
        table, select = self.rows.model._meta.db_table, self._select_keys(connection)
        old, new = (
            select.replace(f' FROM "{table}"', "").replace(f'"{table}".', f"{row}.") for row in ("OLD", "NEW")
        )
        add = (
            f"INSERT INTO {self.name} SELECT {self._key}, 1 FROM ({new}) AS r WHERE true "
            f"ON CONFLICT ({self._key}) DO UPDATE SET size = {self.name}.size + 1",
        )
        subtract = (
            f"UPDATE {self.name} SET size = size - 1 WHERE ({self._key}) = ({old})",
            f"DELETE FROM {self.name} WHERE size = 0 AND ({self._key}) = ({old})",
        )
        yield Trigger(table, "INSERT", add)
        yield Trigger(table, "UPDATE", subtract + add, sorted(set(re.findall(r'NEW\."(\w+)"', new))))
        yield Trigger(table, "DELETE", subtract)
        if connection.vendor == "postgresql":
            yield Trigger(table, "TRUNCATE", (f"DELETE FROM {self.name}",))

    @property
    def _key(self) -> str:
        return ", ".join(self._key_columns)

    @property
    def _key_columns(self) -> list[str]:
        return [field.name for field in self.model._meta.pk_fields]

    def _within(self, span: TimeRange) -> Q:
        return Q(**{f"{self.moment}__gte": span[0], f"{self.moment}__lt": span[1]})

    def _select_keys(self, connection: BaseDatabaseWrapper) -> str:
        """The key of each row that counts, as SQL with no parameters."""
        keys = self.rows.annotate(day=UTCDay(self.moment)).values_list(*self._key_columns)
        sql, parameters = keys.query.get_compiler(connection=connection).as_sql()
        return str(sql % tuple(map(connection.schema_editor().quote_value, parameters)))


def _split_into_days(period: Period) -> tuple[tuple[date, date], list[TimeRange]]:
    """The first and last whole UTC day in the period, and the partial days at its ends."""
    start, end = period.bounds
    first, after = (start - timedelta.resolution + _DAY).date(), end.date()
    days_start, days_end = (datetime.combine(day, time.min, UTC) for day in (first, after))
    ends = [(start, days_start), (days_end, end)] if first < after else [(start, end)]
    return (first, after - _DAY), [span for span in ends if span[0] < span[1]]


def _merge_adjacent(spans: list[TimeRange]) -> list[TimeRange]:
    joined = spans[:1]
    for start, end in spans[1:]:
        joined.append((joined.pop()[0] if joined[-1][1] == start else start, end))
    return joined


INVOICES = DailyCountTable(
    InvoiceCount,
    Invoice.objects.filter(LISTED)
    .annotate(is_submitted=Q(reviewed_at__isnull=False), is_corrected=Q(corrected_fields__isnull=False))
    .order_by(),
    "received_at",
)
STAYS = DailyCountTable(StayCount, Stay.objects.annotate(band=DurationBand("milliseconds")), "ended_at")
