"""Every check on an invoice: run at screening, after each correction and at submission."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from extraction.reading import Reading
from reviews.rules.details import Details
from reviews.rules.doubts import KEY_FIELDS, Thresholds, doubts, gaps, wrong_sums
from reviews.rules.duplicates import Twin
from reviews.rules.findings import Code, Finding, Remedy
from reviews.rules.text import identifier_key, name_key

SIMILAR_NAME = 80  # Out of 100.


@dataclass(frozen=True, slots=True)
class KnownSupplier:
    name: str
    tax_id: str = ""
    po_required: bool = True
    ibans: frozenset[str] = frozenset()  # Of its verified accounts.
    has_account: bool = False  # Of any sort, retired too, other than the printed one awaiting verification.


@dataclass(frozen=True, slots=True)
class Facts:
    details: Details
    reading: Reading | None = None  # None when the invoice is keyed by hand.
    thresholds: Thresholds = Thresholds()
    suppliers: tuple[KnownSupplier, ...] = ()  # Those that its name or tax id points to.
    twins: tuple[Twin, ...] = ()
    confirmed: frozenset[str] = frozenset()  # Fields that a reviewer has changed or confirmed.
    spot_check: bool = False
    policy_findings: tuple[Finding, ...] = ()  # On its coding, and on approval limits.

    @property
    def supplier(self) -> KnownSupplier | None:
        return self.suppliers[0] if len(self.suppliers) == 1 else None

    def with_new_supplier(self, *, po_required: bool) -> "Facts":
        """As they will be once the supplier that the invoice names is on file."""
        supplier = KnownSupplier(self.details.supplier_name, po_required=po_required)
        return replace(self, suppliers=(supplier,))


def check(facts: Facts) -> list[Finding]:
    findings = [
        *(doubts(facts.reading, facts.thresholds) if facts.reading else ()),
        *gaps(facts.details),
        *wrong_sums(facts.details, facts.reading),
        *_identity(facts),
        *_order(facts),
        *_bank_account(facts),
        *(twin.as_finding() for twin in facts.twins),
        *facts.policy_findings,
        *_spot_check(facts),
    ]
    return [f for f in findings if f.code.remedy is not Remedy.CONFIRM or f.field not in facts.confirmed]


def is_spot_check(position: int, percent: int) -> bool:
    """Pick evenly from the invoices that would skip review, counted from 1."""
    return position * percent // 100 > (position - 1) * percent // 100


def _identity(facts: Facts) -> Iterator[Finding]:
    details, supplier = facts.details, facts.supplier
    if len(facts.suppliers) > 1:
        names = " and ".join(candidate.name for candidate in facts.suppliers)
        message = f"The name and tax id fit more than one supplier: {names}. Correct the one that is wrong."
        yield Finding(Code.UNKNOWN_SUPPLIER, message, "supplier_name")
    elif supplier is None:
        yield Finding(Code.UNKNOWN_SUPPLIER, "This supplier is not on file yet.", "supplier_name")
    elif supplier.tax_id and identifier_key(details.supplier_tax_id) not in ("", supplier.tax_id):
        message = f"The invoice gives {details.supplier_tax_id}, but {supplier.name} has {supplier.tax_id}."
        yield Finding(Code.SUPPLIER_DIFFERS, message, "supplier_tax_id")
    elif fuzz.partial_ratio(name_key(details.supplier_name), name_key(supplier.name)) < SIMILAR_NAME:
        message = f"The invoice names {details.supplier_name}, but its tax id is that of {supplier.name}."
        yield Finding(Code.SUPPLIER_DIFFERS, message, "supplier_name")


def _order(facts: Facts) -> Iterator[Finding]:
    if not facts.details.po_number and (facts.supplier is None or facts.supplier.po_required):
        yield Finding(Code.MISSING_PO, "The invoice names no purchase order.", "po_number")


def _bank_account(facts: Facts) -> Iterator[Finding]:
    iban, supplier = facts.details.iban, facts.supplier
    if iban and supplier and supplier.has_account and iban not in supplier.ibans:
        message = (
            f"{iban} is not a verified account of {supplier.name}. "
            "Nothing is paid to it until a second person has verified it."
        )
        yield Finding(Code.BANK_ACCOUNT_CHANGED, message, "iban")


def _spot_check(facts: Facts) -> Iterator[Finding]:
    if facts.spot_check:
        for name in KEY_FIELDS:
            yield Finding(Code.SPOT_CHECK, "Spot check: compare this with the page.", name)
