"""The summary of an invoice that `invoices --json` prints and webhooks receive."""

from typing import Any

import msgspec

from reviews.invoices.fields import FIELDS
from reviews.invoices.models import PAYABLE, Invoice

_SUMMARY_FIELDS = [name for name, spec in FIELDS.items() if spec.summary]


def invoice_summary(invoice: Invoice) -> dict[str, Any]:
    # A submitted invoice has no open findings, which saves the query.
    findings = () if invoice.state in PAYABLE else invoice.findings.all()
    values = {name: msgspec.to_builtins(invoice.field_value(name)) or None for name in _SUMMARY_FIELDS}
    if invoice.supplier:
        values["supplier_name"] = invoice.supplier.name
    return {
        "id": invoice.pk,
        "file_name": invoice.file_name,
        "state": invoice.state,
        "reason": invoice.failure_reason or None,
        "message": invoice.failure_message or None,
        "duplicate_of": invoice.duplicate_of_id,
        "filed_as": invoice.filed_as or None,
        **values,
        "findings": list(dict.fromkeys(finding.code for finding in findings if finding.is_open)),
    }
