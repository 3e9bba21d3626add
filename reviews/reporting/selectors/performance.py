"""What became of the invoices received in a period, and how long they waited. The database counts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from django.db.models import Count, QuerySet

from reviews.core.periods import Period
from reviews.invoices.models import LISTED, Invoice, Route, Stay
from reviews.reporting.derived.daily_counts import INVOICES, STAYS
from reviews.reporting.rules import Interval, wilson_interval
from reviews.suppliers.models import Supplier

MOST_CORRECTED = 6


@dataclass(frozen=True, slots=True)
class Outcomes:
    states: Counter[str]
    reasons: Counter[str]  # Of those that stand failed, closed or not.
    routes: Counter[str]
    submitted: Counter[str]  # By route: those that a reviewer has submitted.
    corrected: Counter[str]  # By route: those of them that the reviewer changed.


@dataclass(frozen=True, slots=True)
class SpotChecks:
    checked: int
    wrong: int

    @classmethod
    def among(cls, outcomes: Outcomes) -> "SpotChecks":
        return cls(outcomes.submitted[Route.SPOT_CHECK], outcomes.corrected[Route.SPOT_CHECK])

    @property
    def rate(self) -> float:
        return self.wrong / self.checked if self.checked else 0.0

    @property
    def interval(self) -> Interval:
        return wilson_interval(self.wrong, self.checked)


@dataclass(frozen=True, slots=True)
class Waits:
    """The finished stays in one state. The percentiles are by nearest rank, in seconds."""

    stays: int
    median: float
    p90: float


@dataclass(frozen=True, slots=True)
class CorrectedSupplier:
    id: int
    name: str
    invoices: int


def outcomes(period: Period) -> Outcomes:
    found = Outcomes(Counter(), Counter(), Counter(), Counter(), Counter())
    counts = INVOICES.count("state", "failure_reason", "route", "is_submitted", "is_corrected", period=period)
    for (state, reason, route, is_submitted, is_corrected), count in counts.items():
        found.states[state] += count
        found.routes[route] += count
        found.submitted[route] += count * is_submitted
        found.corrected[route] += count * is_corrected
        if reason:
            found.reasons[reason] += count
    return found


def arrivals(parts: Sequence[Period]) -> list[tuple[int, int]]:
    """For each of some consecutive periods: how many invoices came, and how many of them skipped review."""
    counts = INVOICES.count_in_each(parts, "route")
    return [(routes.total(), routes[Route.STRAIGHT]) for routes in counts]


def corrected_fields(period: Period) -> list[tuple[str, int]]:
    counts = Counter[str]()
    for names, count in _corrected(period).values_list("corrected_fields").annotate(count=Count("*")):
        counts.update(dict.fromkeys(names, count))
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:MOST_CORRECTED]


def corrected_suppliers(period: Period) -> list[CorrectedSupplier]:
    counts = _corrected(period).values_list("supplier").annotate(count=Count("supplier"))
    ranked = list(counts.filter(count__gt=0).order_by("-count", "supplier_id")[:MOST_CORRECTED])
    suppliers = Supplier.with_merged.in_bulk([pk for pk, _ in ranked])
    return [CorrectedSupplier(pk, suppliers[pk].name, count) for pk, count in ranked]


def stays(state: str, period: Period) -> QuerySet[Stay]:
    """Those that ended in the period, the longest first."""
    return Stay.objects.filter(state=state, ended_at__range=period.moments).order_by("-milliseconds", "pk")


def waits(period: Period) -> dict[str, Waits]:
    """For each state in which a stay ended."""
    bands = defaultdict[str, dict[int, int]](dict)
    for (state, band), count in sorted(STAYS.count("state", "band", period=period).items()):
        bands[state][band] = count
    return {
        state: Waits(sum(counts.values()), *(_percentile(n, counts, stays(state, period)) for n in (50, 90)))
        for state, counts in bands.items()
    }


def _percentile(percent: int, bands: dict[int, int], among: QuerySet[Stay]) -> float:
    """The counts tell in which band of lengths the stay at this rank is, so only that band is read."""
    rank = ceil(sum(bands.values()) * percent / 100)
    for band, count in bands.items():
        if rank <= count:
            among = among.filter(milliseconds__gte=band) if band else among
            break
        rank -= count
    return among.order_by("milliseconds").values_list("milliseconds", flat=True)[rank - 1] / 1000


def _corrected(period: Period) -> QuerySet[Invoice]:
    received = Invoice.objects.filter(LISTED, received_at__range=period.moments)
    return received.filter(corrected_fields__isnull=False).order_by()
