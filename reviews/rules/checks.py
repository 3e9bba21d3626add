"""Every check on an invoice: run at screening, after each correction and at submission."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from extraction.reading import Reading
from reviews.rules import fraud, identity, money, orders
from reviews.rules.details import Details
from reviews.rules.doubts import KEY_FIELDS, Thresholds, doubts, gaps, wrong_sums
from reviews.rules.duplicates import Twin
from reviews.rules.findings import Code, Finding, Remedy
from reviews.rules.identity import KnownSupplier


@dataclass(frozen=True, slots=True)
class Facts:
    details: Details
    reading: Reading | None = None  # None when the invoice is keyed by hand.
    thresholds: Thresholds = Thresholds()
    suppliers: tuple[KnownSupplier, ...] = ()  # Those that its name or tax id points to.
    account_holders: tuple[str, ...] = ()  # Other suppliers that have its IBAN on file.
    twins: tuple[Twin, ...] = ()
    order: orders.Order | None = None
    orders_are_on_file: bool = False  # So one that cannot be found is a reason for review.
    background: fraud.Background = field(default_factory=fraud.Background)
    confirmed: frozenset[str] = frozenset()  # Fields that a reviewer has changed or confirmed.
    spot_check: bool = False
    policy_findings: tuple[Finding, ...] = ()  # On its coding, and on approval limits.

    @property
    def supplier(self) -> KnownSupplier | None:
        return self.suppliers[0] if len(self.suppliers) == 1 else None

    def with_new_supplier(self, *, po_required: bool) -> "Facts":
        """As they will be once the supplier that the invoice names is on file."""
        supplier = KnownSupplier(self.details.supplier_name, po_required=po_required)
        return replace(self, suppliers=(supplier,), account_holders=())


def check(facts: Facts) -> list[Finding]:
    findings = [
        *(doubts(facts.reading, facts.thresholds) if facts.reading else ()),
        *gaps(facts.details),
        *wrong_sums(facts.details, facts.reading),
        *identity.doubts(facts.details, facts.suppliers, facts.account_holders),
        *(_at_this_total(finding, facts.details) for finding in _order(facts)),
        *fraud.signs(facts.details, facts.background),
        *(twin.as_finding() for twin in facts.twins),
        *facts.policy_findings,
        *_spot_check(facts),
    ]
    return [f for f in findings if f.code.remedy is not Remedy.CONFIRM or f.field not in facts.confirmed]


def is_spot_check(position: int, percent: int) -> bool:
    """Pick evenly from the invoices that would skip review, counted from 1."""
    return position * percent // 100 > (position - 1) * percent // 100


def _at_this_total(finding: Finding, details: Details) -> Finding:
    """Letting 50 pass without an order says nothing of 50,000."""
    total = "" if details.total is None else money.show(details.total, details.currency)
    return replace(finding, basis=f"{finding.message}|{total}")


def _order(facts: Facts) -> Iterator[Finding]:
    number, is_needed = facts.details.po_number, facts.supplier is None or facts.supplier.po_required
    if facts.order:
        yield from orders.mismatches(facts.details, facts.order)
    elif is_needed and not number:
        yield Finding(Code.MISSING_PO, "The invoice names no purchase order.", "po_number")
    elif is_needed and facts.orders_are_on_file:
        yield Finding(Code.PO_MISMATCH, f"Order {number} is not on file.", "po_number")


def _spot_check(facts: Facts) -> Iterator[Finding]:
    if facts.spot_check:
        for name in KEY_FIELDS:
            yield Finding(Code.SPOT_CHECK, "Spot check: compare this with the page.", name)
