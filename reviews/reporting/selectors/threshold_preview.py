"""Screening recent invoices again under other thresholds, to show what a change would have done."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from extraction.reading import Reading
from reviews.audit.models import Event
from reviews.checks.rules.findings import Code
from reviews.checks.rules.low_confidence import doubts
from reviews.companies.models import Company
from reviews.invoices.models import Invoice, Reason, State, StoredReading

SAMPLE = 2000
_FROM_SETTINGS = (Code.LOW_CONFIDENCE, Code.SPOT_CHECK)
_TURNED_DOWN = (Reason.REJECTED, Reason.DUPLICATE, Reason.NOT_AN_INVOICE, Reason.TOTALS_MISMATCH)


class Outcome(StrEnum):
    """What people found in an invoice. The first that fits counts."""

    CORRECTED = "corrected"
    REJECTED = "rejected"
    UNCHANGED = "unchanged"
    UNEXAMINED = "unexamined"


@dataclass(frozen=True, slots=True)
class Past:
    invoice_id: int
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Split:
    """Where one set of settings sends the sample."""

    reviewed: int
    spot_checked: int
    skipped: int


@dataclass(frozen=True, slots=True)
class Effect:
    sample: int
    present: Split
    proposed: Split
    freed: tuple[Past, ...]  # In doubt under the present thresholds, and not under the proposed ones.
    held: tuple[Past, ...]  # The other way round.

    @property
    def more_skipped(self) -> int:
        return self.proposed.skipped - self.present.skipped


def effect(*, present: Company, proposed: Company) -> Effect:
    """Both sides are replayed, so settings that changed along the way do not blur the difference."""
    sample = _sample()
    passing_now, passing_then = set[int](), set[int]()
    for invoice_id, reading in _readings(sample.keys() - _stopped_anyway(sample)):
        for company, passing in ((present, passing_now), (proposed, passing_then)):
            if not any(doubts(reading, company.thresholds)):
                passing.add(invoice_id)
    return Effect(
        sample=len(sample),
        present=_split(len(sample), len(passing_now), present),
        proposed=_split(len(sample), len(passing_then), proposed),
        freed=tuple(sample[pk] for pk in sorted(passing_then - passing_now)),
        held=tuple(sample[pk] for pk in sorted(passing_now - passing_then)),
    )


def _sample() -> dict[int, Past]:
    """The latest invoices that screening sent on, to review or past it."""
    rows = (
        Invoice.objects.exclude(route="")
        .order_by("-pk")
        .values_list("pk", "reviewed_at", "corrected_fields", "failure_reason")
    )
    return {
        pk: Past(pk, _outcome(submitted=reviewed_at is not None, corrected=bool(corrected), reason=reason))
        for pk, reviewed_at, corrected, reason in rows[:SAMPLE]
    }


def _outcome(*, submitted: bool, corrected: bool, reason: str) -> Outcome:
    if corrected:
        return Outcome.CORRECTED
    if reason in _TURNED_DOWN:
        return Outcome.REJECTED
    return Outcome.UNCHANGED if submitted else Outcome.UNEXAMINED


def _stopped_anyway(sample: dict[int, Past]) -> set[int]:
    """Those with a finding that no threshold governs, as the trail recorded it at the time."""
    events = Event.objects.filter(invoice__in=sample, to_state=State.NEEDS_REVIEW, from_state=State.EXTRACTED)
    return {
        event.content["invoice_id"]
        for event in events.order_by().only("text")
        if any(finding["code"] not in _FROM_SETTINGS for finding in event.data["findings"])
    }


def _readings(invoice_ids: set[int]) -> Iterator[tuple[int, Reading]]:
    for stored in StoredReading.objects.filter(pk__in=invoice_ids).iterator(chunk_size=200):
        yield stored.pk, stored.result


def _split(sample: int, passing: int, company: Company) -> Split:
    spot_checked = passing * company.spot_check_percent // 100
    return Split(sample - passing, spot_checked, passing - spot_checked)
