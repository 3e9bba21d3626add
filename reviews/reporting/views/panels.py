"""The dashboard's panels: the services' counts, each tied to the list of the invoices behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse
from django.utils import dateformat

from reviews.core.periods import Period
from reviews.invoices.fields import LABELS
from reviews.invoices.forms import due_filter
from reviews.invoices.models import WORKING, Invoice, Reason, Route, State
from reviews.reporting.selectors import performance, workload
from reviews.reporting.selectors.performance import SpotChecks
from reviews.reporting.selectors.workload import AGE_BANDS, OPEN, Owed
from reviews.reporting.views.charts import Bar, Figure, bars, figure, length, percent, time_taken

FEW_SPOT_CHECKS = 30  # Below this, the interval is shown in place of the rate.


@dataclass(frozen=True, slots=True)
class Span:
    """A choice of period, which ends today."""

    label: str
    days: int
    days_per_column: int


SPANS = (Span("7 days", 7, 1), Span("30 days", 30, 1), Span("13 weeks", 91, 7), Span("52 weeks", 364, 14))
DEFAULT_SPAN = SPANS[1]


@dataclass(frozen=True, slots=True)
class StateRow:
    total: Bar
    ages: Sequence[Figure]


@dataclass(frozen=True, slots=True)
class DueRow:
    currency: str
    cells: Sequence[tuple[Figure, Owed]]  # Overdue, then due soon.


@dataclass(frozen=True, slots=True)
class Column:
    figure: Figure
    skipped: int
    height: float
    skipped_height: float


@dataclass(frozen=True, slots=True)
class WaitRow:
    label: str
    url: str
    stays: int
    median: str
    p90: str
    median_length: float
    p90_length: float


class Present:
    """Where things stand now, whatever the period."""

    @cached_property
    def states(self) -> list[StateRow]:
        counts = workload.ageing()
        working = [sum(band) for band in zip(*(counts[state] for state in WORKING), strict=True)]
        rows = [("working", State.RECEIVED.label, working)]
        rows += [(state.value, state.label, counts[state]) for state in OPEN if state not in WORKING]
        totals = bars(figure(label, sum(ages), state=state) for state, label, ages in rows)
        return [
            StateRow(total, _ages(state, ages)) for total, (state, _, ages) in zip(totals, rows, strict=False)
        ]

    @cached_property
    def due(self) -> list[DueRow]:
        """The row for invoices with no currency comes last."""
        owed = {when: workload.owed(Invoice.objects.filter(due_filter(when))) for when in ("overdue", "soon")}
        currencies = sorted({code for sums in owed.values() for code in sums}, key=lambda c: (not c, c))
        return [
            DueRow(code, [_due_cell(when, code, sums.get(code, Owed())) for when, sums in owed.items()])
            for code in currencies
        ]

    @property
    def due_totals(self) -> list[Figure]:
        return [
            figure(when, sum(row.cells[index][0].count for row in self.due), due=when)
            for index, when in enumerate(("overdue", "soon"))
        ]


class Past:
    """What became of the invoices that were received in a period."""

    def __init__(self, span: Span, period: Period) -> None:
        self.span, self.period = span, period
        self._outcomes = performance.outcomes(period)

    @property
    def received(self) -> Figure:
        return self._figure("Received", self._outcomes.states.total())

    @property
    def paid(self) -> Figure:
        return self._in_state("Paid", State.PAID)

    @property
    def failed(self) -> Figure:
        return self._in_state("Failed", State.FAILED)

    @property
    def routes(self) -> list[Bar]:
        labels = {**dict(Route.choices), Route.REVIEW: "Sent to review"}
        return bars(self._figure(labels[r], self._outcomes.routes[r], route=r) for r in Route)

    @property
    def screened(self) -> int:
        return sum(self._outcomes.routes[route] for route in Route)

    @property
    def skipped_share(self) -> str:
        return percent(self._outcomes.routes[Route.STRAIGHT] / self.screened) if self.screened else ""

    @property
    def failures(self) -> list[Bar]:
        ranked = self._outcomes.reasons.most_common()
        return bars(self._figure(Reason(reason).label, count, reason=reason) for reason, count in ranked)

    @property
    def reviews(self) -> list[Bar]:
        found, corrected = self._outcomes, self._outcomes.corrected.total()
        return bars(
            [
                self._figure("Submitted unchanged", found.submitted.total() - corrected, corrected="none"),
                self._figure("Submitted with corrections", corrected, corrected="some"),
                self._figure("Rejected", found.reasons[Reason.REJECTED], reason=Reason.REJECTED),
                self._in_state("In review now", State.NEEDS_REVIEW),
            ]
        )

    @cached_property
    def fields(self) -> list[Bar]:
        ranked = performance.corrected_fields(self.period)
        return bars(self._figure(LABELS[name], count, corrected=name) for name, count in ranked)

    @cached_property
    def suppliers(self) -> list[Bar]:
        ranked = performance.corrected_suppliers(self.period)
        return bars(self._figure(s.name, s.invoices, supplier=s.id, corrected="some") for s in ranked)

    @cached_property
    def columns(self) -> list[Column]:
        parts = self.period.split(days=self.span.days_per_column)
        counts = performance.arrivals(parts)
        tallest = max(count for count, _ in counts)
        return [
            Column(_arrived(part, count), skipped, length(count, tallest), length(skipped, tallest))
            for part, (count, skipped) in zip(parts, counts, strict=True)
        ]

    @property
    def tallest_column(self) -> int:
        return max(column.figure.count for column in self.columns)

    @cached_property
    def waits(self) -> list[WaitRow]:
        ended = performance.waits(self.period)
        found = {state: ended[state] for state in OPEN if state in ended}
        longest = max((waits.p90 for waits in found.values()), default=0)
        return [
            WaitRow(
                state.label,
                reverse("stays", query={"state": state.value, "days": self.span.days}),
                waits.stays,
                time_taken(waits.median),
                time_taken(waits.p90),
                length(waits.median, longest),
                length(waits.p90, longest),
            )
            for state, waits in found.items()
        ]

    @property
    def trust(self) -> dict[str, object]:
        checks = SpotChecks.among(self._outcomes)
        low, high, spot_check = checks.interval.low, checks.interval.high, Route.SPOT_CHECK
        right = self._figure("Found right", checks.checked - checks.wrong, route=spot_check, corrected="none")
        wrong = self._figure("Corrected", checks.wrong, route=spot_check, corrected="some")
        return {
            "checked": checks.checked,
            "is_few": checks.checked < FEW_SPOT_CHECKS,
            "wrong": checks.wrong,
            "bars": bars([right, wrong]),
            "rate": percent(checks.rate),
            "low": percent(low),
            "high": percent(high),
            "scale": _scale(checks),
        }

    def _in_state(self, label: str, state: State) -> Figure:
        return self._figure(label, self._outcomes.states[state], state=state)

    def _figure(self, label: str, count: int, **filters: object) -> Figure:
        return figure(label, count, **filters, received_from=self.period.first, received_to=self.period.last)


def _ages(state: str, counts: Sequence[int]) -> list[Figure]:
    return [
        figure(_age_label(low, high), count, state=state, min_days=low, max_days=high)
        for (low, high), count in zip(AGE_BANDS, counts, strict=True)
    ]


def _age_label(low: int | None, high: int | None) -> str:
    if low and high:
        return f"{low}–{high} days"
    return f"{low}+ days" if low else f"Under {high} day"


def _due_cell(when: str, currency: str, owed: Owed) -> tuple[Figure, Owed]:
    return figure(when, owed.invoices, due=when, currency=currency), owed


def _arrived(part: Period, count: int) -> Figure:
    label = " to ".join(dateformat.format(day, "j M") for day in sorted({part.first, part.last}))
    return figure(label, count, received_from=part.first, received_to=part.last)


def _scale(checks: SpotChecks) -> dict[str, object]:
    """The interval on an axis from zero to a round figure."""
    interval = checks.interval
    end = next(end for end in (0.01, 0.05, 0.1, 0.25, 0.5, 1.0) if interval.high <= end)
    marks = {"low": interval.low, "rate": checks.rate, "width": interval.high - interval.low}
    return {"end": percent(end), **{name: round(100 * share / end, 2) for name, share in marks.items()}}
