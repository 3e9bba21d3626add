"""Load supplier history for the fraud checks."""

from decimal import Decimal

from django.db.models import QuerySet

from extraction.reading import Kind
from reviews.checks.rules.fraud import FraudHistory
from reviews.core import money
from reviews.invoices.models import APPROVED, Invoice
from reviews.suppliers.models import Supplier

RECENT_INVOICES = 50


def load_fraud_history(invoice: Invoice, *, has_order: bool) -> FraudHistory:
    """An order on file vouches for the amount, so an invoice that has one is never unusual."""
    if (supplier := invoice.supplier) is None:
        return FraudHistory()
    return FraudHistory(
        sender=invoice.mail.sender if invoice.mail else "",
        known_senders=_known_senders(invoice, supplier) if invoice.mail_id else (),
        usual_totals=() if has_order else _usual_totals(invoice, supplier),
    )


def _latest_invoices(invoice: Invoice, supplier: Supplier) -> QuerySet[Invoice]:
    dated = supplier.invoices.filter(invoice_date__isnull=False)
    return dated.exclude(pk=invoice.pk).order_by("-invoice_date")


def _known_senders(invoice: Invoice, supplier: Supplier) -> set[str]:
    rows = _latest_invoices(invoice, supplier).values_list("state", "mail__sender")[:RECENT_INVOICES]
    return {supplier.email, *(sender for state, sender in rows if sender and state in APPROVED)} - {""}


def _usual_totals(invoice: Invoice, supplier: Supplier) -> list[Decimal]:
    alike = {"kind": Kind.INVOICE, "currency": invoice.currency}
    received = (
        _latest_invoices(invoice, supplier)
        .filter(**alike)
        .values_list("state", "total_minor")[:RECENT_INVOICES]
    )
    totals = [total for state, total in received if total and state in APPROVED]
    if room := RECENT_INVOICES - len(totals):
        paid = supplier.paid_invoices.filter(**alike).order_by("-invoice_date")
        totals += paid.values_list("total_minor", flat=True)[:room]
    return [money.from_minor(total, invoice.currency) for total in totals]
