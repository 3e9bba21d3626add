"""What became of the invoices received in a period, and how long they waited. The database counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, When

from reviews.models import Correction, Invoice, Route, Stay
from reviews.models.states import LISTED
from reviews.rules.periods import Period
from reviews.rules.proportions import Interval, wilson_interval

MOST_CORRECTED = 6
_IS_CORRECTED = Exists(Correction.objects.filter(invoice=OuterRef("pk")))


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
    is_submitted = Q(reviewed_at__isnull=False)
    rows = (
        _received(period)
        .values_list("state", "failure_reason", "route")
        .annotate(
            count=Count("pk"),
            submitted=Count("pk", filter=is_submitted),
            corrected=Count("pk", filter=is_submitted & Q(_IS_CORRECTED)),
        )
    )
    for state, reason, route, count, submitted, corrected in rows:
        found.states[state] += count
        found.routes[route] += count
        found.submitted[route] += submitted
        found.corrected[route] += corrected
        if reason:
            found.reasons[reason] += count
    return found


def arrivals(parts: Sequence[Period]) -> list[tuple[int, int]]:
    """For each of some consecutive periods: how many invoices came, and how many of them skipped review."""
    whole = Period(parts[0].first, parts[-1].last, parts[0].zone)
    index = Case(*(When(received_at__lte=part.moments[1], then=n) for n, part in enumerate(parts)))
    rows = (
        _received(whole)
        .annotate(part=index)
        .values_list("part")
        .annotate(count=Count("pk"), skipped=Count("pk", filter=Q(route=Route.STRAIGHT)))
    )
    counts = {part: (count, skipped) for part, count, skipped in rows}
    return [counts.get(n, (0, 0)) for n in range(len(parts))]


def corrected_fields(period: Period) -> list[tuple[str, int]]:
    corrections = Correction.objects.filter(invoice__received_at__range=period.moments)
    ranked = corrections.values_list("field").annotate(count=Count("pk")).order_by("-count", "field")
    return list(ranked[:MOST_CORRECTED])


def corrected_suppliers(period: Period) -> list[CorrectedSupplier]:
    corrected = _received(period).filter(_IS_CORRECTED, supplier__isnull=False, reviewed_at__isnull=False)
    rows = corrected.values_list("supplier", "supplier__name").annotate(count=Count("pk"))
    return [CorrectedSupplier(*row) for row in rows.order_by("-count", "supplier_id")[:MOST_CORRECTED]]


def stays(state: str, period: Period) -> QuerySet[Stay]:
    """Those that ended in the period, the longest first."""
    return Stay.objects.filter(state=state, ended_at__range=period.moments).order_by("-milliseconds", "pk")


def waits(state: str, period: Period) -> Waits:
    """SQLite has no percentile function, so each one is the row at its rank."""
    longest_first = stays(state, period).order_by("-milliseconds").values_list("milliseconds", flat=True)
    count = longest_first.count()

    def percentile(percent: int) -> float:
        longer = count - ceil(count * percent / 100)
        return sum(longest_first[longer : longer + 1]) / 1000

    return Waits(count, percentile(50), percentile(90))


def _received(period: Period) -> QuerySet[Invoice]:
    return Invoice.objects.filter(LISTED, received_at__range=period.moments).order_by()
