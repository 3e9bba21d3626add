"""OutcomeCounts, corrections and time in status for the invoices of a period."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from django.db.models import Count, QuerySet

from reviews.core.periods import Period
from reviews.invoices.models import LISTED, Invoice, Route, Stay
from reviews.reporting.derived.daily_counts import INVOICES, STAYS
from reviews.reporting.rules import ConfidenceInterval, wilson_interval
from reviews.suppliers.models import Supplier

RANKING_LENGTH = 6


@dataclass(frozen=True, slots=True)
class OutcomeCounts:
    states: Counter[str]
    reasons: Counter[str]  # Of failed invoices, including closed ones.
    routes: Counter[str]
    submitted: Counter[str]  # By route: invoices that a reviewer has submitted.
    corrected: Counter[str]  # By route: submitted invoices that the reviewer changed.


@dataclass(frozen=True, slots=True)
class SpotCheckResults:
    checked: int
    wrong: int

    @property
    def rate(self) -> float:
        return self.wrong / self.checked if self.checked else 0.0

    @property
    def interval(self) -> ConfidenceInterval:
        return wilson_interval(self.wrong, self.checked)


@dataclass(frozen=True, slots=True)
class TimeInStatus:
    """How long invoices stayed in one state. The percentiles are by nearest rank, in seconds."""

    count: int
    median: float
    p90: float


@dataclass(frozen=True, slots=True)
class CorrectedSupplier:
    id: int
    name: str
    invoices: int


def count_outcomes(period: Period) -> OutcomeCounts:
    outcomes = OutcomeCounts(Counter(), Counter(), Counter(), Counter(), Counter())
    counts = INVOICES.count("state", "failure_reason", "route", "is_submitted", "is_corrected", period=period)
    for (state, reason, route, is_submitted, is_corrected), count in counts.items():
        outcomes.states[state] += count
        outcomes.routes[route] += count
        outcomes.submitted[route] += count * is_submitted
        outcomes.corrected[route] += count * is_corrected
        if reason:
            outcomes.reasons[reason] += count
    return outcomes


def count_received(periods: Sequence[Period]) -> list[tuple[int, int]]:
    """For each consecutive period: how many invoices were received, and how many of them skipped review."""
    counts = INVOICES.count_in_each(periods, "route")
    return [(routes.total(), routes[Route.STRAIGHT]) for routes in counts]


def most_corrected_fields(period: Period) -> list[tuple[str, int]]:
    counts = Counter[str]()
    for names, count in (
        _corrected_invoices(period).values_list("corrected_fields").annotate(count=Count("*"))
    ):
        counts.update(dict.fromkeys(names, count))
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:RANKING_LENGTH]


def most_corrected_suppliers(period: Period) -> list[CorrectedSupplier]:
    counts = _corrected_invoices(period).values_list("supplier").annotate(count=Count("supplier"))
    ranked = list(counts.filter(count__gt=0).order_by("-count", "supplier_id")[:RANKING_LENGTH])
    suppliers = Supplier.with_merged.in_bulk([pk for pk, _ in ranked])
    return [CorrectedSupplier(pk, suppliers[pk].name, count) for pk, count in ranked]


def finished_stays(state: str, period: Period) -> QuerySet[Stay]:
    """The stays in this state that ended in the period, longest first."""
    return Stay.objects.filter(state=state, ended_at__range=period.moments).order_by("-milliseconds", "pk")


def time_in_status(period: Period) -> dict[str, TimeInStatus]:
    """By state, for the states that an invoice left during the period."""
    bands = defaultdict[str, dict[int, int]](dict)
    for (state, band), count in sorted(STAYS.count("state", "band", period=period).items()):
        bands[state][band] = count
    return {
        state: TimeInStatus(
            sum(counts.values()), *(_percentile(n, counts, finished_stays(state, period)) for n in (50, 90))
        )
        for state, counts in bands.items()
    }


def _percentile(percent: int, bands: dict[int, int], stays: QuerySet[Stay]) -> float:
    """The daily counts show which duration band holds this rank, so only that band's rows are read."""
    rank = ceil(sum(bands.values()) * percent / 100)
    for band, count in bands.items():
        if rank <= count:
            stays = stays.filter(milliseconds__gte=band) if band else stays
            break
        rank -= count
    return stays.order_by("milliseconds").values_list("milliseconds", flat=True)[rank - 1] / 1000


def _corrected_invoices(period: Period) -> QuerySet[Invoice]:
    received = Invoice.objects.filter(LISTED, received_at__range=period.moments)
    return received.filter(corrected_fields__isnull=False).order_by()
