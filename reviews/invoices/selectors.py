"""An invoice in brief, as scripts and webhooks get it."""

from typing import Any

from reviews.invoices.models import PAYABLE, Invoice


def invoice_summary(invoice: Invoice) -> dict[str, Any]:
    # None is open once it is submitted.
    findings = () if invoice.state in PAYABLE else invoice.findings.all()
    return {
        "id": invoice.pk,
        "file_name": invoice.file_name,
        "state": invoice.state,
        "reason": invoice.failure_reason or None,
        "message": invoice.failure_message or None,
        "duplicate_of": invoice.duplicate_of_id,
        "filed_as": invoice.filed_as or None,
        "kind": invoice.kind,
        "supplier_name": invoice.supplier.name if invoice.supplier else invoice.supplier_name or None,
        "invoice_number": invoice.invoice_number or None,
        "currency": invoice.currency or None,
        "total": None if invoice.total is None else str(invoice.total),
        "findings": list(dict.fromkeys(f.code for f in findings if f.is_open)),
    }
