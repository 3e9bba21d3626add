"""The last check of an approved invoice against its document, before a payment run or a ledger export."""

from collections.abc import Collection

from reviews.models import Invoice, InvoiceFinding, State
from reviews.rules.findings import Code


def obstacles(invoices: Collection[Invoice]) -> dict[int, str]:
    """Why some of these approved invoices may not be paid or exported yet, by id."""
    corrections = InvoiceFinding.objects.filter(
        code=Code.CORRECTS_INVOICE, invoice__state=State.NEEDS_REVIEW, other_invoice__isnull=False
    )
    ids = {invoice.pk for invoice in invoices}
    return {
        original: f"A correction of it, invoice #{correction}, waits in review."
        for original, correction in corrections.values_list("other_invoice", "invoice")
        if original in ids
    }
