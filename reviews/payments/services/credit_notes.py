"""Work out whether each credit note is open, deducted on an invoice or used, so that it is used once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal

from django.db.models import Q, QuerySet
from django.utils import timezone

from extraction.reading import Kind
from reviews.accounts.models import Role, User
from reviews.core import audit, money
from reviews.core.errors import RefusedError, StaleError
from reviews.core.guards import clean_note, require_role
from reviews.core.lock import write_lock
from reviews.invoices.models import WAITING, Invoice, Reason, State, StoredReading
from reviews.payments.models import CreditRuling, Payment
from reviews.payments.rules.deductions import CreditFigures, find_deductions, match_credit_notes
from reviews.payments.services.payability import PaymentBlock, non_transfer_method

_SETTLED = (State.EXPORTED, State.PAID)
_TIMED_OUT = Q(failure_reason__in=[Reason.REVIEW_TIMEOUT, Reason.APPROVAL_TIMEOUT], closed_at=None)
_UNSETTLED = Q(state__in=[*WAITING, State.PAYMENT_READY]) | _TIMED_OUT
_PAID_ELSEWHERE = Q(failure_reason=Reason.DUPLICATE, duplicate_of=None)  # A copy of an imported invoice.
_USED_CREDIT_WINDOW = timedelta(days=730)  # How long a used credit is still looked for on invoices.
_LOOK_BACK = timedelta(days=92)  # How long before a credit note an invoice may deduct it.
_BATCH, _MOST_NAMED = 1000, 3
_STATUS_PHRASES: dict[str, str] = {
    State.NEEDS_REVIEW: "waits in review",
    State.AWAITING_APPROVAL: "waits for approval",
    State.PAYMENT_READY: "this run does not set off",
    State.FAILED: "has timed out",
}

CreditKey = tuple[int | None, str]  # Supplier id and currency: a credit counts only against the same.


@dataclass(frozen=True, slots=True)
class DeductionClaim:
    """An invoice has deducted a credit note, or may have."""

    credit: Invoice
    invoice: Invoice
    is_clear: bool


@dataclass(frozen=True)
class CreditSurvey:
    """The state of some suppliers' credit notes."""

    unsettled: dict[CreditKey, list[Invoice]] = field(default_factory=dict)  # Credits still to be set off.
    claims: dict[int, DeductionClaim] = field(default_factory=dict)  # On unsettled credits, by credit id.
    reused: dict[int, DeductionClaim] = field(default_factory=dict)  # On used credits, by invoice id.

    @property
    def deducted(self) -> dict[int, DeductionClaim]:
        return {pk: claim for pk, claim in self.claims.items() if claim.is_clear}

    def is_deducted(self, credit: Invoice) -> bool:
        return credit.pk in self.claims and self.claims[credit.pk].is_clear

    def open_against(self, invoice: Invoice) -> list[Invoice]:
        """A credit note whose currency has not been read yet counts against every currency."""
        keys = (credit_key(invoice), (invoice.supplier_id, ""))
        return [each for key in keys for each in self.unsettled.get(key, ()) if not self.is_deducted(each)]

    def block_for(self, credit: Invoice) -> PaymentBlock | None:
        """Why a credit note is not set off, if an invoice has deducted it or may have."""
        if (claim := self.claims.get(credit.pk)) is None:
            return None
        invoice = f"Invoice {claim.invoice.invoice_number} (#{claim.invoice.pk})"
        if not claim.is_clear:
            return PaymentBlock(f"{invoice} may have deducted this credit already. A payer must decide.")
        method = Payment.Method.SET_OFF if claim.invoice.state in _SETTLED else ""
        return PaymentBlock(f"{invoice} deducts this credit, so paying that invoice uses it up.", method)

    def reuse_warning(self, invoice: Invoice) -> str:
        if (claim := self.reused.get(invoice.pk)) is None:
            return ""
        verb = "deducts" if claim.is_clear else "may deduct"
        return f"This invoice {verb} {_describe_credit(claim.credit)}, which was set off or refunded already."

    def describe_unused(self, unused: list[Invoice]) -> str:
        """Explain which credit notes hold up their supplier's invoices."""
        named = [f"{_describe_credit(each)}, which {self._status(each)}" for each in unused[:_MOST_NAMED]]
        more = [f"and {len(unused) - _MOST_NAMED:,} more"] if unused[_MOST_NAMED:] else []
        return f"The supplier owes us {'; '.join(named + more)}."

    def _status(self, credit: Invoice) -> str:
        if credit.pk in self.claims:
            return f"invoice {self.claims[credit.pk].invoice.invoice_number} may have deducted"
        return "is on hold" if credit.hold_until else _STATUS_PHRASES[credit.state]


def credit_key(invoice: Invoice) -> CreditKey:
    return invoice.supplier_id, invoice.currency


def survey_credits(invoices: QuerySet[Invoice]) -> CreditSurvey:
    """Survey the credit notes of these invoices' suppliers, in a few queries."""
    recent = Q(state__in=_SETTLED, state_since__gte=timezone.now() - _USED_CREDIT_WINDOW)
    suppliers = invoices.order_by().values("supplier")
    rows = Invoice.objects.filter(_UNSETTLED | recent, kind=Kind.CREDIT_NOTE, supplier__in=suppliers)
    found, by_id, figures = CreditSurvey(), {}, defaultdict(list)
    for credit in rows.select_related("supplier", "round"):
        is_open = credit.state not in _SETTLED and not non_transfer_method(credit)
        if is_open:
            found.unsettled.setdefault(credit_key(credit), []).append(credit)
        by_id[credit.pk] = credit
        figures[credit_key(credit)].append(_credit_figures(credit, is_open))
    if not by_id:
        return found
    open_ids = {credit.pk for group in found.unsettled.values() for credit in group}
    spent = Payment.objects.live().filter(invoice__in=rows.values("pk"), amount_minor__lt=0)
    spent_ids, rulings = set(spent.values_list("invoice", flat=True)), defaultdict(list)
    for ruling in CreditRuling.objects.filter(credit__in=rows.values("pk")):
        rulings[ruling.invoice_id].append(ruling)
    for invoice, text in _invoices_with_text(found, set(figures)):
        ruled = {
            each.credit_id: each.is_deducted
            for each in rulings[invoice.pk]
            if each.credit_id in by_id and each.basis == _ruling_basis(by_id[each.credit_id], invoice)
        }
        matches = match_credit_notes(invoice.details, text, figures[credit_key(invoice)], ruled)
        for pk, is_certain in matches.items():
            is_clear = is_certain and (invoice.state != State.FAILED or pk in ruled)
            claim = DeductionClaim(by_id[pk], invoice, is_clear)
            if pk in open_ids:
                found.claims[pk] = max(found.claims.get(pk, claim), claim, key=_claim_strength)
            elif pk in spent_ids:
                found.reused[invoice.pk] = claim
    return found


def survey_credits_of(*invoices: Invoice) -> CreditSurvey:
    return survey_credits(Invoice.objects.filter(pk__in=[invoice.pk for invoice in invoices]))


def rule_on_deduction(*, credit_id: int, invoice_id: int, is_deducted: bool, note: str, actor: User) -> None:
    """Record whether the invoice has deducted the credit. The ruling lapses if either amount changes."""
    require_role(actor, Role.PAYER)
    note = clean_note(note, required_to="say how you know")
    with write_lock():
        credit = Invoice.objects.filter(pk=credit_id, kind=Kind.CREDIT_NOTE).first()
        invoice = Invoice.objects.filter(pk=invoice_id, kind=Kind.INVOICE).first()
        if not (credit and invoice and credit.supplier_id and credit_key(credit) == credit_key(invoice)):
            raise RefusedError("Choose a credit note and an invoice with the same supplier and currency.")
        if credit.state in _SETTLED:
            raise StaleError("That credit note has been used already.")
        values = {"is_deducted": is_deducted, "basis": _ruling_basis(credit, invoice)}
        CreditRuling.objects.update_or_create(credit=credit, invoice=invoice, defaults=values)
        verb = "has deducted" if is_deducted else "has not deducted"
        message = f"Invoice {invoice.invoice_number} {verb} credit note {credit.invoice_number}."
        data = {"credit": credit.pk, "invoice": invoice.pk, "is_deducted": is_deducted, "message": message}
        for each in (credit, invoice):
            audit.record("rule_on_credit", actor=actor, invoice=each, note=note, data=data)


def _describe_credit(credit: Invoice) -> str:
    name, amount = f"credit note {credit.invoice_number or f'#{credit.pk}'}", credit.amount_to_pay
    return name if amount is None else f"{name} of {money.show(amount, credit.currency)}"


def _credit_figures(credit: Invoice, is_open: bool) -> CreditFigures:
    details = credit.details
    gross = details.amount_to_pay or details.total or Decimal(0)
    net = details.subtotal if details.subtotal and gross == details.total else gross
    return CreditFigures(credit.pk, credit.invoice_number, credit.invoice_date, gross, net, is_open)


def _invoices_with_text(found: CreditSurvey, keys: set[CreditKey]) -> Iterator[tuple[Invoice, str]]:
    """Any invoice may have deducted an open credit. A used credit matters only to approved invoices."""
    wanted = Q(state=State.PAYMENT_READY, supplier__in={supplier for supplier, _ in keys})
    if unsettled := [credit for group in found.unsettled.values() for credit in group]:
        arrived = min(credit.received_at for credit in unsettled)
        dated = min(credit.invoice_date or arrived.date() for credit in unsettled)
        since = Q(received_at__gte=arrived - _LOOK_BACK) | Q(invoice_date__gte=dated - _LOOK_BACK)
        paid = (Q(state__in=_SETTLED) | _PAID_ELSEWHERE) & since
        wanted |= Q(supplier__in={credit.supplier_id for credit in unsettled}) & (_UNSETTLED | paid)
    invoices = [
        invoice
        for invoice in Invoice.objects.filter(wanted, kind=Kind.INVOICE)
        if credit_key(invoice) in found.unsettled
        or (credit_key(invoice) in keys and find_deductions(invoice.details))
    ]
    for start in range(0, len(invoices), _BATCH):
        batch = invoices[start : start + _BATCH]
        texts = dict(StoredReading.objects.filter(invoice__in=batch).values_list("invoice", "text"))
        yield from ((invoice, texts.get(invoice.pk, "")) for invoice in batch)


def _ruling_basis(credit: Invoice, invoice: Invoice) -> str:
    return f"{credit.amount_to_pay_minor} {invoice.total_minor} {invoice.amount_to_pay_minor}"


def _claim_strength(claim: DeductionClaim) -> tuple[bool, bool]:
    return claim.is_clear, claim.invoice.state in _SETTLED
