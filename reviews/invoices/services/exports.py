"""Export a list of invoices as CSV, and record the export in the audit trail."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils import timezone

from reviews.accounts.models import User
from reviews.core import audit
from reviews.core.lock import write_lock
from reviews.core.spreadsheet import csv_lines
from reviews.invoices.fields import FIELDS, LABELS
from reviews.invoices.models import Invoice

_FIELDS = [name for name in FIELDS if name != "supplier_name"]
# Fields added after 0.1.0 follow the "File" column, so that no released column moves.
_FIRST_NEW = _FIELDS.index("payment_method")
_BEFORE_FILE, _AFTER_FILE = _FIELDS[:_FIRST_NEW], _FIELDS[_FIRST_NEW:]


def export_invoices(*, invoices: QuerySet[Invoice], query: str, actor: User) -> Iterator[bytes]:
    """The audit event is recorded at once; the rows are streamed afterwards."""
    with write_lock():
        audit.record("export_invoices", actor=actor, data={"query": query})
    header = [
        "Id",
        "Received",
        "State",
        "Failure",
        "Supplier",
        *(LABELS[name] for name in _BEFORE_FILE),
        "File",
    ]
    header += [LABELS[name] for name in _AFTER_FILE]
    zone = timezone.get_current_timezone()
    rows = (
        [
            invoice.pk,
            invoice.received_at.astimezone(zone).date(),
            invoice.get_state_display(),
            invoice.failure_message,
            invoice.supplier.name if invoice.supplier else invoice.supplier_name,
            *(getattr(details, name) for name in _BEFORE_FILE),
            invoice.file_name,
            *(getattr(details, name) for name in _AFTER_FILE),
        ]
        for invoice in invoices.select_related("supplier").iterator()
        for details in [invoice.details]
    )
    return csv_lines(header, rows)
