"""Export invoice lists as CSV or XLSX, and record each export in the audit trail."""

from collections.abc import Iterator, Sequence
from datetime import date
from operator import attrgetter

from django.db.models import QuerySet
from django.utils import timezone

from reviews.accounts.models import Role, User
from reviews.core import audit
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.spreadsheet import csv_lines, xlsx_chunks
from reviews.invoices.fields import FIELDS, KINDS, LABELS
from reviews.invoices.models import Invoice
from reviews.ledger.services import month_end

_FIELDS = [name for name in FIELDS if name != "supplier_name"]
# Fields added after 0.1.0 follow the "File" column, so that no released column moves.
_FIRST_NEW = _FIELDS.index("payment_method")
_BEFORE_FILE, _AFTER_FILE = _FIELDS[:_FIRST_NEW], _FIELDS[_FIRST_NEW:]
_MONTH_END_FIELDS = "supplier_name invoice_number invoice_date po_number currency subtotal tax total".split()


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


def export_month_end(*, day: date, extension: str, actor: User) -> Iterator[bytes]:
    require_role(actor, Role.PAYER, Role.AUDITOR)
    with write_lock():
        audit.record("export_month_end", actor=actor, data={"as_of": day, "format": extension})
    labels = [LABELS[name] for name in _MONTH_END_FIELDS]
    header = ["Id", "Received", "Where it stood", "Kind", *labels, "File", "Total of the currency"]
    return {"csv": csv_lines, "xlsx": xlsx_chunks}[extension](header, _month_end_rows(day))


def _month_end_rows(day: date) -> Iterator[Sequence[object]]:
    """The totals come last and in a column of their own, so that summing a column counts nothing twice."""
    tally, values = month_end.CurrencyTotals(), attrgetter(*_MONTH_END_FIELDS)
    for item in tally.over(month_end.unapproved_invoices(day)):
        yield [
            item.invoice_id,
            item.received,
            item.standing,
            KINDS[item.kind],
            *values(item),
            item.file_name,
            "",
        ]
    for currency, _, total in tally.totals:
        yield [
            "",
            "",
            "Total",
            "",
            *(currency if name == "currency" else "" for name in _MONTH_END_FIELDS),
            "",
            total,
        ]
