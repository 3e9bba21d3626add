"""The dashboard's panels, in which every count links to the matching invoice list."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from django.urls import reverse
from django.utils import dateformat

from reviews.core.periods import Period
from reviews.invoices.fields import LABELS
from reviews.invoices.forms import due_filter
from reviews.invoices.models import WORKING, Invoice, Reason, Route, State
from reviews.reporting.selectors import performance, workload
from reviews.reporting.selectors.performance import SpotCheckResults
from reviews.reporting.selectors.workload import AGE_BANDS, OPEN_STATES, AmountOwed
from reviews.reporting.views.charts import ChartBar, LinkedCount, bar_length, linked_count, scale_bars
from reviews.ui.formatting import format_percent, short_duration

FEW_SPOT_CHECKS = 30  # Below this, the interval is shown in place of the rate.


@dataclass(frozen=True, slots=True)
class PeriodChoice:
    """A dashboard period. Each ends today."""

    label: str
    days: int
    days_per_column: int


PERIOD_CHOICES = (
    PeriodChoice("7 days", 7, 1),
    PeriodChoice("30 days", 30, 1),
    PeriodChoice("13 weeks", 91, 7),
    PeriodChoice("52 weeks", 364, 14),
)
DEFAULT_PERIOD = PERIOD_CHOICES[1]


@dataclass(frozen=True, slots=True)
class StateRow:
    total: ChartBar
    ages: Sequence[LinkedCount]


@dataclass(frozen=True, slots=True)
class DueRow:
    currency: str
    cells: Sequence[tuple[LinkedCount, AmountOwed]]  # Overdue, then due soon.


@dataclass(frozen=True, slots=True)
class ReceivedColumn:
    figure: LinkedCount
    skipped: int
    height: float
    skipped_height: float


@dataclass(frozen=True, slots=True)
class TimeInStatusRow:
    label: str
    url: str
    count: int
    median: str
    p90: str
    median_length: float
    p90_length: float


class WorkloadPanels:
    """The open invoices as they are now, whichever period is chosen."""

    @cached_property
    def states(self) -> list[StateRow]:
        counts = workload.count_by_age()
        working = [sum(band) for band in zip(*(counts[state] for state in WORKING), strict=True)]
        rows = [("working", State.RECEIVED.label, working)]
        rows += [(state.value, state.label, counts[state]) for state in OPEN_STATES if state not in WORKING]
        totals = scale_bars(linked_count(label, sum(ages), state=state) for state, label, ages in rows)
        return [
            StateRow(total, _age_counts(state, ages))
            for total, (state, _, ages) in zip(totals, rows, strict=False)
        ]

    @cached_property
    def due(self) -> list[DueRow]:
        """The row for invoices with no currency comes last."""
        owed = {
            when: workload.owed_by_currency(Invoice.objects.filter(due_filter(when)))
            for when in ("overdue", "soon")
        }
        currencies = sorted({code for sums in owed.values() for code in sums}, key=lambda c: (not c, c))
        return [
            DueRow(code, [_due_cell(when, code, sums.get(code, AmountOwed())) for when, sums in owed.items()])
            for code in currencies
        ]

    @property
    def due_totals(self) -> list[LinkedCount]:
        return [
            linked_count(when, sum(row.cells[index][0].count for row in self.due), due=when)
            for index, when in enumerate(("overdue", "soon"))
        ]


class PeriodPanels:
    """The outcomes of the invoices that were received in a period."""

    def __init__(self, choice: PeriodChoice, period: Period) -> None:
        self.choice, self.period = choice, period
        self._outcomes = performance.count_outcomes(period)

    @property
    def received(self) -> LinkedCount:
        return self._count("Received", self._outcomes.states.total())

    @property
    def paid(self) -> LinkedCount:
        return self._in_state("Paid", State.PAID)

    @property
    def failed(self) -> LinkedCount:
        return self._in_state("Failed", State.FAILED)

    @property
    def routes(self) -> list[ChartBar]:
        labels = {**dict(Route.choices), Route.REVIEW: "Sent to review"}
        return scale_bars(self._count(labels[r], self._outcomes.routes[r], route=r) for r in Route)

    @property
    def screened(self) -> int:
        return sum(self._outcomes.routes[route] for route in Route)

    @property
    def skipped_share(self) -> str:
        return format_percent(self._outcomes.routes[Route.STRAIGHT] / self.screened) if self.screened else ""

    @property
    def failures(self) -> list[ChartBar]:
        ranked = self._outcomes.reasons.most_common()
        return scale_bars(self._count(Reason(reason).label, count, reason=reason) for reason, count in ranked)

    @property
    def reviews(self) -> list[ChartBar]:
        found, corrected = self._outcomes, self._outcomes.corrected.total()
        return scale_bars(
            [
                self._count("Submitted unchanged", found.submitted.total() - corrected, corrected="none"),
                self._count("Submitted with corrections", corrected, corrected="some"),
                self._count("Rejected", found.reasons[Reason.REJECTED], reason=Reason.REJECTED),
                self._in_state("Still in review", State.NEEDS_REVIEW),
            ]
        )

    @cached_property
    def fields(self) -> list[ChartBar]:
        ranked = performance.most_corrected_fields(self.period)
        return scale_bars(self._count(LABELS[name], count, corrected=name) for name, count in ranked)

    @cached_property
    def suppliers(self) -> list[ChartBar]:
        ranked = performance.most_corrected_suppliers(self.period)
        return scale_bars(self._count(s.name, s.invoices, supplier=s.id, corrected="some") for s in ranked)

    @cached_property
    def columns(self) -> list[ReceivedColumn]:
        parts = self.period.split(days=self.choice.days_per_column)
        counts = performance.count_received(parts)
        height = partial(bar_length, largest=max(count for count, _ in counts))
        return [
            ReceivedColumn(_received_count(part, count), skipped, height(count), height(skipped))
            for part, (count, skipped) in zip(parts, counts, strict=True)
        ]

    @property
    def tallest_column(self) -> int:
        return max(column.figure.count for column in self.columns)

    @cached_property
    def time_in_status(self) -> list[TimeInStatusRow]:
        ended = performance.time_in_status(self.period)
        found = {state: ended[state] for state in OPEN_STATES if state in ended}
        longest = max((times.p90 for times in found.values()), default=0)
        return [
            TimeInStatusRow(
                state.label,
                reverse("stays", query={"state": state.value, "days": self.choice.days}),
                times.count,
                short_duration(times.median),
                short_duration(times.p90),
                bar_length(times.median, longest),
                bar_length(times.p90, longest),
            )
            for state, times in found.items()
        ]

    @cached_property
    def spot_checks(self) -> SpotCheckResults:
        outcomes, route = self._outcomes, Route.SPOT_CHECK
        return SpotCheckResults(outcomes.submitted[route], outcomes.corrected[route])

    @property
    def spot_check_chart(self) -> dict[str, object]:
        """The bars, and the interval's place on an axis from zero to a round figure."""
        checks, route = self.spot_checks, Route.SPOT_CHECK
        right = self._count("No errors found", checks.checked - checks.wrong, route=route, corrected="none")
        wrong = self._count("Corrected", checks.wrong, route=route, corrected="some")
        low, high = checks.interval.low, checks.interval.high
        end = next(end for end in (0.01, 0.05, 0.1, 0.25, 0.5, 1.0) if high <= end)
        marks = {"low": low, "rate": checks.rate, "width": high - low}
        return {
            "bars": scale_bars([right, wrong]),
            "is_few": checks.checked < FEW_SPOT_CHECKS,
            "axis_end": end,
            **{name: round(100 * share / end, 2) for name, share in marks.items()},
        }

    def _in_state(self, label: str, state: State) -> LinkedCount:
        return self._count(label, self._outcomes.states[state], state=state)

    def _count(self, label: str, count: int, **filters: object) -> LinkedCount:
        received = {"received_from": self.period.first, "received_to": self.period.last}
        return linked_count(label, count, **filters, **received)


def _age_counts(state: str, counts: Sequence[int]) -> list[LinkedCount]:
    return [
        linked_count(_age_label(low, high), count, state=state, min_days=low, max_days=high)
        for (low, high), count in zip(AGE_BANDS, counts, strict=True)
    ]


def _age_label(low: int | None, high: int | None) -> str:
    if low and high:
        return f"{low}–{high} days"
    return f"{low}+ days" if low else f"Under {high} day"


def _due_cell(when: str, currency: str, owed: AmountOwed) -> tuple[LinkedCount, AmountOwed]:
    return linked_count(when, owed.invoices, due=when, currency=currency), owed


def _received_count(part: Period, count: int) -> LinkedCount:
    label = " to ".join(dateformat.format(day, "j M") for day in sorted({part.first, part.last}))
    return linked_count(label, count, received_from=part.first, received_to=part.last)
