"""Every check on an invoice: run at screening, after each correction and at submission."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from extraction.reading import Kind, Reading, Remark
from reviews.checks.rules import (
    corrections,
    fraud,
    payment_terms,
    printed_accounts,
    supplier_mismatch,
    wording,
)
from reviews.checks.rules.corrections import Correction
from reviews.checks.rules.duplicates import Twin
from reviews.checks.rules.findings import Code, Finding, Remedy
from reviews.checks.rules.low_confidence import Thresholds, doubts, gaps, wrong_sums
from reviews.checks.rules.printed_accounts import Numbers, OnFile
from reviews.checks.rules.supplier_mismatch import KnownSupplier
from reviews.checks.rules.wording import Wording
from reviews.core import money
from reviews.invoices.fields import KEY_FIELDS, InvoiceFields
from reviews.purchasing import rules as orders

_UNDERSTOOD = (Code.NOT_BY_TRANSFER, Code.CORRECTS_INVOICE, Code.OTHER_PAYEE)


@dataclass(frozen=True, slots=True)
class Facts:
    details: InvoiceFields
    reading: Reading | None = None  # None when the invoice is keyed by hand.
    thresholds: Thresholds = Thresholds()
    suppliers: tuple[KnownSupplier, ...] = ()  # Those that its name or tax id points to.
    # Of each printed account that has been retired, or that another supplier has on file: a sentence on it.
    account_alarms: Mapping[Numbers, str] = field(default_factory=dict)
    wording: Wording = field(default_factory=Wording)
    remarks: tuple[Remark, ...] = ()
    answers: Mapping[str, str] = field(default_factory=dict)  # A reviewer's choice for each finding's key.
    correction: Correction | None = None
    corrected_by: dict[int, str] = field(default_factory=dict)  # The number of each correction, by its id.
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
        return replace(self, suppliers=(supplier,))

    def with_proposed_account(self, *, is_first: bool) -> "Facts":
        """As they will be once the printed account is on file, unverified."""
        if not (self.supplier and (printed := printed_accounts.in_fields(self.details))):
            return self
        on_file = (*self.supplier.accounts, OnFile(printed[0], is_first=is_first))
        return replace(self, suppliers=(replace(self.supplier, accounts=on_file),))


def check(facts: Facts) -> list[Finding]:
    payment = list(_payment(facts))
    findings = [
        *(doubts(facts.reading, facts.thresholds) if facts.reading else ()),
        *gaps(facts.details),
        *wrong_sums(facts.details, facts.reading),
        *supplier_mismatch.doubts(facts.details, facts.suppliers, facts.account_alarms.values()),
        *payment,
        *(f for f in _history(facts) if f.key in facts.answers or not any(_explains(p, f) for p in payment)),
        *(_at_this_total(finding, facts.details) for finding in _order(facts)),
        *fraud.signs(facts.details, facts.background),
        *(twin.as_finding() for twin in facts.twins),
        *facts.policy_findings,
        *_spot_check(facts),
    ]
    # A doubt about the method is asked once, with its choices.
    asked = {f.field for f in findings if f.code is Code.NOT_BY_TRANSFER} | facts.confirmed | _verified(facts)
    return [f for f in findings if f.code.remedy is not Remedy.CONFIRM or f.field not in asked]


def answered(facts: Facts, answers: Mapping[str, str]) -> InvoiceFields:
    """The details as these answers leave them. An empty answer is a finding's default choice."""
    choices = (finding.choice(answers[finding.key]) for finding in check(facts) if finding.key in answers)
    changes: dict[str, Any] = {
        name: value for each in choices if each for name, value in each.changes.items()
    }
    return replace(facts.details, **changes)


def is_spot_check(position: int, percent: int) -> bool:
    """Pick evenly from the invoices that would skip review, counted from 1."""
    return position * percent // 100 > (position - 1) * percent // 100


def _verified(facts: Facts) -> set[str]:
    """The fields that hold a verified account of the supplier, and so cannot have been misread."""
    printed = printed_accounts.in_fields(facts.details)
    doubtful = printed_accounts.unverified(printed, facts.supplier.accounts if facts.supplier else ())
    sure = (each for each in printed if each not in doubtful)
    return {name for each in sure for name in (("iban",) if each.iban else ("bank_code", "account_number"))}


def _history(facts: Facts) -> Iterator[Finding]:
    """An e-invoice is exact, so it needs no history. Nor does an invoice that is keyed by hand."""
    if facts.supplier and facts.reading and not facts.reading.exact:
        yield from wording.check(facts.wording, facts.details, facts.supplier.name)


def _explains(finding: Finding, sentence: Finding) -> bool:
    """A new sentence that the reader has understood is asked about once, with the choices that fit it."""
    one, other = finding.box, sentence.box
    if not (one and other and finding.page == sentence.page and finding.code in _UNDERSTOOD):
        return False
    middle = ((one.left + one.right) / 2, (one.top + one.bottom) / 2)
    is_inside = other.left <= middle[0] <= other.right and other.top <= middle[1] <= other.bottom
    return is_inside and len(sentence.choices) > 1


def _payment(facts: Facts) -> Iterator[Finding]:
    details, reading, supplier, seen = facts.details, facts.reading, facts.supplier, facts.wording.known
    name, on_file = (supplier.name, supplier.accounts) if supplier else (details.supplier_name, ())
    if not supplier or supplier.is_paid_by_transfer:
        is_overruled = "payment_method" in facts.confirmed
        yield from payment_terms.payment_method(details, reading, facts.wording, is_overruled=is_overruled)
    yield from payment_terms.already_paid(details, reading, facts.wording)
    yield from payment_terms.refund(details, facts.remarks)
    yield from payment_terms.amount_due(details, reading, facts.thresholds.payment_fields)
    yield from payment_terms.unexplained_amounts(details, facts.remarks, seen)
    yield from payment_terms.other_terms(details, facts.remarks)
    if details.kind != Kind.CREDIT_NOTE:
        yield from payment_terms.other_payee(
            details, facts.remarks, on_file, supplier_name=name, seen_before=seen
        )
    if facts.correction:
        yield facts.correction.finding(details, InvoiceFields.from_reading(reading) if reading else None)
    yield from corrections.corrected_by(facts.corrected_by)
    # A supplier that collects its own money needs no account on file.
    if supplier and (supplier.is_paid_by_transfer or on_file or facts.account_alarms):
        printed = printed_accounts.printed(details, reading)
        yield from printed_accounts.check(
            details, printed, on_file, supplier_name=name, seen_before=seen, alarms=facts.account_alarms
        )


def _at_this_total(finding: Finding, details: InvoiceFields) -> Finding:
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
