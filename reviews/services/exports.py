"""Lists of invoices as files for a spreadsheet."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils import timezone

from reviews.formats.spreadsheet import csv_lines
from reviews.models import Invoice, User
from reviews.rules.details import LABELS
from reviews.workflow import audit
from reviews.workflow.lock import write_lock

_FIELDS = [name for name in LABELS if name not in ("lines", "supplier_name")]


def invoices_csv(*, invoices: QuerySet[Invoice], query: str, actor: User) -> Iterator[bytes]:
    """The download is recorded at once, and the rows then stream."""
    with write_lock():
        audit.record("export_invoices", actor=actor, data={"query": query})
    header = ["Id", "Received", "State", "Failure", "Supplier", *(LABELS[name] for name in _FIELDS), "File"]
    zone = timezone.get_current_timezone()
    rows = (
        [
            invoice.pk,
            invoice.received_at.astimezone(zone).date(),
            invoice.get_state_display(),
            invoice.failure_message,
            invoice.supplier.name if invoice.supplier else invoice.supplier_name,
            *(getattr(details, name) for name in _FIELDS),
            invoice.file_name,
        ]
        for invoice in invoices.select_related("supplier").iterator()
        for details in [invoice.details]
    )
    return csv_lines(header, rows)
