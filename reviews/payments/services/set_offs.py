"""What a payer may do with a credit note outside a payment run."""

from extraction.reading import Kind
from reviews.core import money
from reviews.core.errors import RefusedError
from reviews.invoices.models import Invoice
from reviews.payments.models import Payment
from reviews.payments.rules.credit_netting import find_zero_sum_groups
from reviews.payments.services import credit_notes, payability, plans

Method = Payment.Method


def set_off_partners(invoice: Invoice) -> list[Invoice]:
    """The approved invoices and credit notes that come to exactly nothing with this one."""
    others = _free_to_set_off(invoice)
    for items in find_zero_sum_groups([plans.netting_item(each) for each in others.values()]):
        if invoice.pk in (ids := [item.invoice_id for item in items]):
            return [others[pk] for pk in ids if pk != invoice.pk]
    return []


def default_method(invoice: Invoice) -> str:
    """What to preselect when it is marked as paid."""
    if (bar := payability.find_blocks([invoice]).get(invoice.pk)) and bar.method:
        return bar.method
    if credit_notes.survey_credits_of(invoice).is_deducted(invoice) or set_off_partners(invoice):
        return Method.SET_OFF
    return Method.REFUND if invoice.kind == Kind.CREDIT_NOTE else Method.CARD


def _refuse_losing_credit(invoice: Invoice, method: str, note: str) -> None:
    """For an invoice or credit note that is about to be marked as paid alone."""
    is_credit, survey = invoice.kind == Kind.CREDIT_NOTE, credit_notes.survey_credits_of(invoice)
    if method == Method.REFUND and not is_credit:
        raise RefusedError("Only a credit note can be refunded.")
    if payability.non_transfer_method(invoice) or survey.is_deducted(invoice):
        return
    if method == Method.SET_OFF:
        owed = [each for each in _free_to_set_off(invoice).values() if each.kind != Kind.CREDIT_NOTE]
        if other_side := owed if is_credit else survey.open_against(invoice):
            raise RefusedError(
                f"A set-off needs approved invoices and credit notes of equal amounts. This is "
                f"{_show_total([invoice])}, and the supplier's {'invoices' if is_credit else 'credit notes'} come "
                f"to {_show_total(other_side)}. A payment run sets a credit off once the invoices exceed it."
            )
    if is_credit and not note:
        raise RefusedError(
            f"This uses up all {_show_total([invoice])} of the credit. Write a note to say how."
        )


def _free_to_set_off(invoice: Invoice) -> dict[int, Invoice]:
    ready = plans.ready_invoices().filter(supplier=invoice.supplier_id, currency=invoice.currency)
    if not ready.filter(kind=Kind.CREDIT_NOTE).exists():
        return {}
    survey, invoices = credit_notes.survey_credits_of(invoice), list(ready)
    barred = {
        *payability.find_blocks(invoices),
        *payability.find_misaddressed(invoices),
        *survey.claims,
        *survey.reused,
    }
    barred |= payability.find_maybe_paid(invoices).keys()
    return {each.pk: each for each in invoices if each.pk not in barred}


def _show_total(invoices: list[Invoice]) -> str:
    currency = invoices[0].currency
    minor = sum(each.amount_to_pay_minor or 0 for each in invoices)
    return money.show(money.from_minor(minor, currency), currency)
