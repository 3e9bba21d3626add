"""Look up the coding of an invoice or a supplier."""

from reviews.coding.models import InvoiceCoding, LedgerCode, UsualCoding
from reviews.coding.rules import Chart, Coding
from reviews.invoices.models import Invoice


def invoice_coding(invoice: Invoice) -> Coding:
    """The invoice's own coding, or else its supplier's default."""
    own = None if invoice.is_new else InvoiceCoding.objects.filter(invoice=invoice).first()
    return own.splits if own else supplier_coding(invoice.supplier_id)


def supplier_coding(supplier_id: int | None) -> Coding:
    row = UsualCoding.objects.filter(supplier=supplier_id).last() if supplier_id else None
    return row.splits if row else ()


def chart_for(*codings: Coding) -> Chart:
    return LedgerCode.objects.for_coding(*codings).chart() if any(codings) else {}
