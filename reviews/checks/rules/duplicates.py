"""When another invoice makes this one a duplicate, for certain or likely."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from itertools import pairwise
from statistics import median

from reviews.checks.rules import numbers
from reviews.checks.rules.comparison import Compared, compare
from reviews.checks.rules.findings import Code, Finding
from reviews.checks.rules.numbers import Resemblance
from reviews.core import money
from reviews.core.text import identifier_key
from reviews.invoices.fields import LABELS

RESTART_DAYS = 180  # One number in two years, this far apart, is a numbering that has restarted.
RUN_STEP = 5  # Numbers this close, on one date, were issued one after another.
LEAP = 4  # Times the usual step from one number to the next.

_IDENTIFYING_FIELDS = ("supplier_name", "invoice_number", "total")


class Likeness(Enum):
    """The strongest first. Each value completes "Invoice #7 ..."."""

    SAME_FILE = "is the very same file"
    SAME_DETAILS = "has the same supplier, number and total"
    SIMILAR_NUMBER = "has the same supplier and total, and nearly the same number"
    OTHER_TOTAL = "has the same supplier and number, but another total"
    OTHER_SUPPLIER = "has the same number, date and total, under another supplier"
    OTHER_NUMBER = "has the same supplier, date and total, under another sort of number"


@dataclass(frozen=True, slots=True)
class Entry:
    """What identifies an invoice that came in, or one that was imported as paid."""

    supplier: str
    number: str
    issued: date | None
    currency: str
    total: Decimal | None
    invoice_id: int | None = None
    paid_invoice_id: int | None = None
    same_supplier: bool = True  # As the invoice that is being checked.
    is_payable: bool = True  # It is past review.
    rejection: str = ""  # Why it was rejected, if it was.

    @property
    def title(self) -> str:
        return (
            f"Invoice #{self.invoice_id}" if self.invoice_id else f"The imported paid invoice {self.number}"
        )

    @property
    def identity(self) -> str:
        total = self.total and self.total.normalize()
        return f"{self.invoice_id}|{self.paid_invoice_id}|{self.number}|{self.issued}|{self.currency}|{total}"


@dataclass(frozen=True, slots=True)
class Twin:
    ours: Entry
    theirs: Entry
    likeness: Likeness

    @property
    def invoice_id(self) -> int | None:
        return self.theirs.invoice_id

    @property
    def message(self) -> str:
        outcome = f" It was rejected: {self.theirs.rejection}" if self.theirs.rejection else ""
        return f"{self.theirs.title} {self.likeness.value}.{outcome}"

    def as_finding(self) -> Finding:
        """Its key is the same from either side, so "not a duplicate" holds for the pair.

        Accepting the reissue of a rejected invoice is another ruling, which lapses if that one is reopened.
        """
        question = f"REISSUE|{self.likeness.name}" if self.theirs.rejection else self.likeness.name
        return Finding(
            Code.POSSIBLE_DUPLICATE,
            self.message,
            other_invoice_id=self.invoice_id,
            paid_invoice_id=self.theirs.paid_invoice_id,
            basis="|".join([question, *sorted([self.ours.identity, self.theirs.identity])]),
            comparison=side_by_side(self.ours, self.theirs),
        )


def twins_among(ours: Entry, others: Sequence[Entry]) -> list[Twin]:
    """`others` are of the same kind, and include the supplier's invoices of the same total."""
    repeats = [other for other in others if other.same_supplier and _same_total(ours, other)]
    graded = ((other, _likeness(ours, other, repeats)) for other in others)
    twins = [Twin(ours, other, likeness) for other, likeness in graded if likeness]
    return sorted(twins, key=lambda twin: list(Likeness).index(twin.likeness))


def certain_original(twins: Iterable[Twin], findings: Iterable[Finding]) -> Twin | None:
    """The twin that this invoice copies beyond doubt, so that no person need look.

    A misreading can make two invoices look alike, as when a customer number is taken for the number of
    each month's rent. So a doubtful reading counts only if the dates agree too.
    """
    doubtful = any(f.code is Code.LOW_CONFIDENCE and f.field in _IDENTIFYING_FIELDS for f in findings)
    for twin in twins:
        is_sure = not twin.theirs.rejection and (_same_date(twin.ours, twin.theirs) or not doubtful)
        if twin.likeness is Likeness.SAME_FILE or (twin.likeness is Likeness.SAME_DETAILS and is_sure):
            return twin
    return None


def side_by_side(ours: Entry, theirs: Entry) -> tuple[Compared, ...]:
    dates = [f"{side.issued.day} {side.issued:%b %Y}" if side.issued else "" for side in (ours, theirs)]
    totals = ["" if side.total is None else money.show(side.total, side.currency) for side in (ours, theirs)]
    return (
        compare(LABELS["supplier_name"], ours.supplier, theirs.supplier),
        compare(LABELS["invoice_number"], ours.number, theirs.number),
        compare(LABELS["invoice_date"], *dates, whole=True),
        compare(LABELS["total"], *totals, whole=True),
    )


def _likeness(ours: Entry, theirs: Entry, repeats: Sequence[Entry]) -> Likeness | None:
    if not (ours.number and theirs.number):
        return None
    same_key = identifier_key(ours.number) == identifier_key(theirs.number)
    if not theirs.same_supplier:
        is_alike = same_key and _same_date(ours, theirs) and _same_total(ours, theirs)
        return Likeness.OTHER_SUPPLIER if is_alike else None
    resemblance = numbers.resemblance(ours.number, theirs.number)
    if _same_total(ours, theirs):
        return _likeness_at_one_total(ours, theirs, resemblance, repeats)
    is_reused = same_key and not _has_restarted(ours, theirs)
    is_respelt = resemblance is Resemblance.RESPELT and _same_date(ours, theirs)
    return Likeness.OTHER_TOTAL if is_reused or is_respelt else None


def _likeness_at_one_total(
    ours: Entry, theirs: Entry, resemblance: Resemblance, repeats: Sequence[Entry]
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
        case Resemblance.TRANSPOSED if not _in_a_run(ours, repeats):
            return Likeness.SIMILAR_NUMBER if same_date or not _continues(ours, repeats) else None
        case Resemblance.MISKEYED if same_date and not _in_a_run(ours, repeats):
            return Likeness.SIMILAR_NUMBER
        case Resemblance.OTHER_SERIES if same_date:
            return Likeness.OTHER_NUMBER
    return None


def _in_a_run(ours: Entry, repeats: Sequence[Entry]) -> bool:
    """Whether it is as close to another number of its day as the supplier's batches usually are."""
    series = sorted((at, other.issued or date.min) for other in repeats if (at := _offset(ours, other)))
    steps = [b - a for (a, day), (b, next_day) in pairwise(series) if day == next_day]
    reach = max(RUN_STEP, 2 * median(steps)) if steps else RUN_STEP
    return any(abs(at) <= reach and day == ours.issued for at, day in series)


def _continues(ours: Entry, repeats: Sequence[Entry]) -> bool:
    """Whether its number fits the supplier's series of this total: in date order, and with no leap."""
    series = sorted((at, o.issued) for o in repeats if o.issued and (at := _offset(ours, o)) is not None)
    if len(repeats) == 1 or ours.issued is None:
        return False
    this_year = [(at, day) for at, day in series if day.year == ours.issued.year and day != ours.issued]
    is_in_order = all(at and (at > 0) == (day > ours.issued) for at, day in this_year)
    steps = [b - a for (a, _), (b, _) in pairwise(series)]
    return is_in_order and (not steps or min(abs(at) for at, _ in series) <= LEAP * median(steps))


def _offset(ours: Entry, theirs: Entry) -> int | None:
    return numbers.offset(ours.number, theirs.number)


def _has_restarted(ours: Entry, theirs: Entry) -> bool:
    if ours.issued is None or theirs.issued is None:
        return False
    return ours.issued.year != theirs.issued.year and abs(ours.issued - theirs.issued).days >= RESTART_DAYS


def _same_total(ours: Entry, theirs: Entry) -> bool:
    return ours.total is not None and (ours.total, ours.currency) == (theirs.total, theirs.currency)


def _same_date(ours: Entry, theirs: Entry) -> bool:
    return ours.issued is not None and ours.issued == theirs.issued
