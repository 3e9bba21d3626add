"""Decide whether an invoice duplicates another. `selectors.duplicates` finds the candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum, auto
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING

from reviews.checks.rules import invoice_numbers
from reviews.checks.rules.comparison import ComparedValue, compare
from reviews.checks.rules.findings import Check, Finding, Remedy
from reviews.checks.rules.invoice_numbers import Resemblance
from reviews.checks.rules.low_confidence import LowConfidence
from reviews.core import money
from reviews.core.text import identifier_key
from reviews.invoices.fields import LABELS

if TYPE_CHECKING:
    from reviews.checks.context import InvoiceContext

RESTART_DAYS = 180  # The same number in two years, this far apart, means that the numbering restarted.
BATCH_STEP = 5  # Numbers this close, on one date, were issued one after another.
MAX_LEAP = 4  # Times the usual step from one number to the next.

_IDENTIFYING_FIELDS = ("supplier_name", "invoice_number", "total")


class Likeness(Enum):
    """The strongest first. Stored "not a duplicate" rulings depend on these names."""

    SAME_FILE = auto()
    SAME_DETAILS = auto()
    SIMILAR_NUMBER = auto()
    OTHER_TOTAL = auto()
    OTHER_SUPPLIER = auto()
    OTHER_NUMBER = auto()


class PossibleDuplicate(Check):
    code = "possible_duplicate"
    label = "Possible duplicate"
    remedy = Remedy.WAIVE
    messages = {
        "SAME_FILE": "{other} is the very same file. {rejection}",
        "SAME_DETAILS": "{other} has the same supplier, number and total. {rejection}",
        "SIMILAR_NUMBER": "{other} has the same supplier and total, and nearly the same number. {rejection}",
        "OTHER_TOTAL": "{other} has the same supplier and number, but a different total. {rejection}",
        "OTHER_SUPPLIER": "{other} has the same number, date and total, under another supplier. {rejection}",
        "OTHER_NUMBER": "{other} has the same supplier, date and total, but a different number. {rejection}",
    }

    def run(self, context: "InvoiceContext") -> list[Finding]:
        return [match.finding for match in context.duplicates]


@dataclass(frozen=True, slots=True)
class InvoiceIdentity:
    """What identifies an invoice that came in, or one that was imported as paid."""

    supplier: str
    number: str
    issued: date | None
    currency: str
    total: Decimal | None
    invoice_id: int | None = None
    paid_invoice_id: int | None = None
    same_supplier: bool = True  # As the invoice that is being checked.
    is_payable: bool = True  # Past review.
    rejection: str = ""  # Why the invoice was rejected, if it was.

    def __str__(self) -> str:
        if self.invoice_id:
            return f"Invoice #{self.invoice_id}"
        return f"The imported paid invoice {self.number}"

    @property
    def facts(self) -> str:
        total = self.total and self.total.normalize()
        return f"{self.invoice_id}|{self.paid_invoice_id}|{self.number}|{self.issued}|{self.currency}|{total}"


@dataclass(frozen=True, slots=True)
class DuplicateMatch:
    ours: InvoiceIdentity
    theirs: InvoiceIdentity
    likeness: Likeness

    @property
    def invoice_id(self) -> int | None:
        return self.theirs.invoice_id

    @property
    def message(self) -> str:
        return self.finding.message

    @property
    def finding(self) -> Finding:
        """The key is the same from either side, so "not a duplicate" holds for the pair.

        Accepting the reissue of a rejected invoice is another ruling, which lapses if that one is reopened.
        """
        case, rejection = self.likeness.name, self.theirs.rejection
        first, second = sorted([self.ours.facts, self.theirs.facts])
        return Finding(
            PossibleDuplicate(),
            case,
            params={"likeness": f"REISSUE|{case}" if rejection else case, "first": first, "second": second},
            extra={"other": self.theirs, "rejection": rejection and f"It was rejected: {rejection}"},
            other_invoice_id=self.invoice_id,
            paid_invoice_id=self.theirs.paid_invoice_id,
            comparison=side_by_side(self.ours, self.theirs),
        )


def match_duplicates(ours: InvoiceIdentity, others: Sequence[InvoiceIdentity]) -> list[DuplicateMatch]:
    """`others` are of the same kind, and include the supplier's invoices of the same total."""
    repeats = [other for other in others if other.same_supplier and _same_total(ours, other)]
    graded = ((other, _likeness(ours, other, repeats)) for other in others)
    matches = [DuplicateMatch(ours, other, likeness) for other, likeness in graded if likeness]
    return sorted(matches, key=lambda match: match.likeness.value)


def certain_duplicate(
    matches: Iterable[DuplicateMatch], findings: Iterable[Finding]
) -> DuplicateMatch | None:
    """The match that is beyond doubt, so that the invoice is stopped without review.

    A misreading can make two invoices look alike, as when a customer number is taken for the number of
    each month's rent. So a doubtful reading counts only if the dates agree too.
    """
    doubtful = any(f.code == LowConfidence.code and f.field in _IDENTIFYING_FIELDS for f in findings)
    for match in matches:
        is_sure = not match.theirs.rejection and (_same_date(match.ours, match.theirs) or not doubtful)
        if match.likeness is Likeness.SAME_FILE or (match.likeness is Likeness.SAME_DETAILS and is_sure):
            return match
    return None


def side_by_side(ours: InvoiceIdentity, theirs: InvoiceIdentity) -> tuple[ComparedValue, ...]:
    dates = [f"{side.issued.day} {side.issued:%b %Y}" if side.issued else "" for side in (ours, theirs)]
    totals = ["" if side.total is None else money.show(side.total, side.currency) for side in (ours, theirs)]
    return (
        compare(LABELS["supplier_name"], ours.supplier, theirs.supplier),
        compare(LABELS["invoice_number"], ours.number, theirs.number),
        compare(LABELS["invoice_date"], *dates, whole=True),
        compare(LABELS["total"], *totals, whole=True),
    )


def _likeness(
    ours: InvoiceIdentity, theirs: InvoiceIdentity, repeats: Sequence[InvoiceIdentity]
) -> Likeness | None:
    if not (ours.number and theirs.number):
        return None
    same_key = identifier_key(ours.number) == identifier_key(theirs.number)
    if not theirs.same_supplier:
        is_alike = same_key and _same_date(ours, theirs) and _same_total(ours, theirs)
        return Likeness.OTHER_SUPPLIER if is_alike else None
    resemblance = invoice_numbers.resemblance(ours.number, theirs.number)
    if _same_total(ours, theirs):
        return _likeness_at_one_total(ours, theirs, resemblance, repeats)
    is_reused = same_key and not _has_restarted(ours, theirs)
    is_respelt = resemblance is Resemblance.RESPELT and _same_date(ours, theirs)
    return Likeness.OTHER_TOTAL if is_reused or is_respelt else None


def _likeness_at_one_total(
    ours: InvoiceIdentity,
    theirs: InvoiceIdentity,
    resemblance: Resemblance,
    repeats: Sequence[InvoiceIdentity],
) -> Likeness | None:
    """Rent and batches repeat a total honestly, so the less alike the numbers, the more else must agree."""
    same_date = _same_date(ours, theirs)
    match resemblance:
        case Resemblance.SAME:
            return Likeness.SAME_DETAILS
        case Resemblance.RESPELT:
            return Likeness.SIMILAR_NUMBER
        case Resemblance.RELETTERED if same_date:
            return Likeness.SIMILAR_NUMBER
        case Resemblance.TRANSPOSED if not _is_in_batch(ours, repeats):
            return Likeness.SIMILAR_NUMBER if same_date or not _continues_series(ours, repeats) else None
        case Resemblance.MISKEYED if same_date and not _is_in_batch(ours, repeats):
            return Likeness.SIMILAR_NUMBER
        case Resemblance.OTHER_SERIES if same_date:
            return Likeness.OTHER_NUMBER
    return None


def _is_in_batch(ours: InvoiceIdentity, repeats: Sequence[InvoiceIdentity]) -> bool:
    """Whether our number is as close to another of its day as those in the supplier's batches are."""
    series = sorted((at, other.issued or date.min) for other in repeats if (at := _offset(ours, other)))
    steps = [b - a for (a, day), (b, next_day) in pairwise(series) if day == next_day]
    reach = max(BATCH_STEP, 2 * median(steps)) if steps else BATCH_STEP
    return any(abs(at) <= reach and day == ours.issued for at, day in series)


def _continues_series(ours: InvoiceIdentity, repeats: Sequence[InvoiceIdentity]) -> bool:
    """Whether our number fits the supplier's series of this total: in date order, and with no leap."""
    series = sorted((at, o.issued) for o in repeats if o.issued and (at := _offset(ours, o)) is not None)
    if len(repeats) == 1 or ours.issued is None:
        return False
    this_year = [(at, day) for at, day in series if day.year == ours.issued.year and day != ours.issued]
    is_in_order = all(at and (at > 0) == (day > ours.issued) for at, day in this_year)
    steps = [b - a for (a, _), (b, _) in pairwise(series)]
    return is_in_order and (not steps or min(abs(at) for at, _ in series) <= MAX_LEAP * median(steps))


def _offset(ours: InvoiceIdentity, theirs: InvoiceIdentity) -> int | None:
    return invoice_numbers.offset(ours.number, theirs.number)


def _has_restarted(ours: InvoiceIdentity, theirs: InvoiceIdentity) -> bool:
    if ours.issued is None or theirs.issued is None:
        return False
    return ours.issued.year != theirs.issued.year and abs(ours.issued - theirs.issued).days >= RESTART_DAYS


def _same_total(ours: InvoiceIdentity, theirs: InvoiceIdentity) -> bool:
    return ours.total is not None and (ours.total, ours.currency) == (theirs.total, theirs.currency)


def _same_date(ours: InvoiceIdentity, theirs: InvoiceIdentity) -> bool:
    return ours.issued is not None and ours.issued == theirs.issued
