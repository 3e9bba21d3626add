"""Export the month-end list as CSV or XLSX, and record the export in the audit trail."""

from collections.abc import Iterator, Sequence
from datetime import date
from operator import attrgetter

from reviews.accounts.models import Role, User
from reviews.core import audit
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.spreadsheet import csv_lines, xlsx_chunks
from reviews.invoices.fields import KINDS, LABELS
from reviews.ledger.services import month_end

_MONTH_END_FIELDS = "supplier_name invoice_number invoice_date po_number currency subtotal tax total".split()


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
    for item in tally.add_each(month_end.unapproved_invoices(day)):
        yield [
            item.invoice_id,
            item.received,
            item.status,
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
