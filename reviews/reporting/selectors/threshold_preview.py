"""Preview how other confidence thresholds would have routed recent invoices."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from extraction.reading import Reading
from reviews.audit.models import Event
from reviews.checks.rules.low_confidence import LowConfidence, SpotCheck, reading_doubts
from reviews.companies.models import Company
from reviews.invoices.models import Invoice, Reason, State, StoredReading

SAMPLE_SIZE = 2000
_THRESHOLD_FINDINGS = (LowConfidence.code, SpotCheck.code)
_REJECTION_REASONS = (Reason.REJECTED, Reason.DUPLICATE, Reason.NOT_AN_INVOICE, Reason.TOTALS_MISMATCH)


class ReviewOutcome(StrEnum):
    """What happened to an invoice in review. The first that applies is used."""

    CORRECTED = "corrected"
    REJECTED = "rejected"
    UNCHANGED = "unchanged"
    UNEXAMINED = "unexamined"


@dataclass(frozen=True, slots=True)
class PastInvoice:
    invoice_id: int
    outcome: ReviewOutcome


@dataclass(frozen=True, slots=True)
class RouteCounts:
    """How one set of thresholds routes the sample."""

    reviewed: int
    spot_checked: int
    skipped: int


@dataclass(frozen=True, slots=True)
class ThresholdPreview:
    sample_size: int
    current: RouteCounts
    proposed: RouteCounts
    freed: tuple[PastInvoice, ...]  # Need review under the current thresholds only.
    held: tuple[PastInvoice, ...]  # Need review under the proposed thresholds only.

    @property
    def affected(self) -> dict[str, tuple[PastInvoice, ...]]:
        return {"freed": self.freed, "held": self.held}

    @property
    def more_skipped(self) -> int:
        return self.proposed.skipped - self.current.skipped


def preview(*, current: Company, proposed: Company) -> ThresholdPreview:
    """Both sets of thresholds are replayed, so earlier changes of settings do not distort the comparison."""
    sample = _recent_invoices()
    passing_now, passing_proposed = set[int](), set[int]()
    for invoice_id, reading in _readings(sample.keys() - _needing_review_anyway(sample)):
        for company, passing in ((current, passing_now), (proposed, passing_proposed)):
            if not reading_doubts(reading, company.thresholds):
                passing.add(invoice_id)
    return ThresholdPreview(
        sample_size=len(sample),
        current=_count_routes(len(sample), len(passing_now), current),
        proposed=_count_routes(len(sample), len(passing_proposed), proposed),
        freed=tuple(sample[pk] for pk in sorted(passing_proposed - passing_now)),
        held=tuple(sample[pk] for pk in sorted(passing_now - passing_proposed)),
    )


def _recent_invoices() -> dict[int, PastInvoice]:
    """The latest invoices that screening has routed, whether to review or straight to approval."""
    rows = (
        Invoice.objects.exclude(route="")
        .order_by("-pk")
        .values_list("pk", "reviewed_at", "corrected_fields", "failure_reason")
    )
    return {
        pk: PastInvoice(
            pk, _review_outcome(submitted=reviewed_at is not None, corrected=bool(corrected), reason=reason)
        )
        for pk, reviewed_at, corrected, reason in rows[:SAMPLE_SIZE]
    }


def _review_outcome(*, submitted: bool, corrected: bool, reason: str) -> ReviewOutcome:
    if corrected:
        return ReviewOutcome.CORRECTED
    if reason in _REJECTION_REASONS:
        return ReviewOutcome.REJECTED
    return ReviewOutcome.UNCHANGED if submitted else ReviewOutcome.UNEXAMINED


def _needing_review_anyway(sample: dict[int, PastInvoice]) -> set[int]:
    """The invoices that, by the audit trail, had a finding which does not depend on the thresholds."""
    events = Event.objects.filter(invoice__in=sample, to_state=State.NEEDS_REVIEW, from_state=State.EXTRACTED)
    return {
        event.content["invoice_id"]
        for event in events.order_by().only("text")
        if any(finding["code"] not in _THRESHOLD_FINDINGS for finding in event.data["findings"])
    }


def _readings(invoice_ids: set[int]) -> Iterator[tuple[int, Reading]]:
    for stored in StoredReading.objects.filter(pk__in=invoice_ids).iterator(chunk_size=200):
        yield stored.pk, stored.result


def _count_routes(sample: int, passing: int, company: Company) -> RouteCounts:
    spot_checked = passing * company.spot_check_percent // 100
    return RouteCounts(sample - passing, spot_checked, passing - spot_checked)
