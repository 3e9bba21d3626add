"""Looking up what an invoice is held against for signs of fraud."""

from decimal import Decimal

from django.db.models import QuerySet

from extraction.reading import Kind, Reading
from reviews.checks.rules.fraud import Background
from reviews.companies.models import Company, Controls
from reviews.core import money
from reviews.core.text import one_line
from reviews.invoices.models import APPROVED, Invoice
from reviews.suppliers.models import Supplier

RECENT = 50  # Invoices of the supplier.


def background(
    invoice: Invoice, reading: Reading | None, company: Company, controls: Controls, *, has_order: bool
) -> Background:
    """An order on file vouches for the amount, so its invoices are never unusual."""
    names = [company.name, *filter(str.strip, controls.other_names.splitlines())] if company.name else []
    addressee, supplier = one_line(reading.addressee, 200) if reading else "", invoice.supplier
    if supplier is None:
        return Background(addressee=addressee, own_names=names)
    return Background(
        sender=invoice.mail.sender if invoice.mail else "",
        known_senders=_known_senders(invoice, supplier) if invoice.mail_id else (),
        usual_totals=() if has_order else _usual_totals(invoice, supplier),
        unusual_multiple=controls.unusual_multiple,
        addressee=addressee,
        own_names=names,
    )


def _latest(invoice: Invoice, supplier: Supplier) -> QuerySet[Invoice]:
    return (
        supplier.invoices.filter(invoice_date__isnull=False).exclude(pk=invoice.pk).order_by("-invoice_date")
    )


def _known_senders(invoice: Invoice, supplier: Supplier) -> set[str]:
    rows = _latest(invoice, supplier).values_list("state", "mail__sender")[:RECENT]
    return {supplier.email, *(sender for state, sender in rows if sender and state in APPROVED)} - {""}


def _usual_totals(invoice: Invoice, supplier: Supplier) -> list[Decimal]:
    alike = {"kind": Kind.INVOICE, "currency": invoice.currency}
    received = _latest(invoice, supplier).filter(**alike).values_list("state", "total_minor")[:RECENT]
    totals = [total for state, total in received if total and state in APPROVED]
    if room := RECENT - len(totals):
        paid = supplier.paid_invoices.filter(**alike).order_by("-invoice_date")
        totals += paid.values_list("total_minor", flat=True)[:room]
    return [money.from_minor(total, invoice.currency) for total in totals]
