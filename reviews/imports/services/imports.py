"""Imports a table completely or not at all. A preview is the same pass, rolled back."""

import io
import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

from django.db import transaction
from django.utils import timezone

from extraction.limits import MEGABYTE
from reviews.accounts.models import User
from reviews.checks.services import checking
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.text import one_line
from reviews.imports.formats import tables
from reviews.imports.formats.cells import ParsedRow, TableNotation, parse_rows
from reviews.imports.formats.columns import Column, FoundTable, find_table
from reviews.imports.models import TableImport
from reviews.imports.services.importers.base import ConflictingRowsError, Importer, RowResult
from reviews.imports.services.importers.ledger_codes import LedgerCodeImporter
from reviews.imports.services.importers.orders import OrderImporter
from reviews.imports.services.importers.paid_invoices import PaidInvoiceImporter
from reviews.imports.services.importers.suppliers import SupplierImporter
from reviews.invoices.models import Invoice
from reviews.invoices.services import documents

IMPORTERS: dict[str, type[Importer]] = {
    "suppliers": SupplierImporter,
    "purchase_orders": OrderImporter,
    "paid_invoices": PaidInvoiceImporter,
    "accounts": LedgerCodeImporter,
}


@dataclass(frozen=True, slots=True)
class ImportReport:
    columns: list[Column]  # Only the columns that the file has.
    rows: list[tuple[ParsedRow, RowResult]]
    problems: list[str]
    remarks: tuple[str, ...]

    @property
    def changes_something(self) -> bool:
        return any(result is not RowResult.UNCHANGED for _, result in self.rows)

    @property
    def summary(self) -> str:
        counts = Counter(result for _, result in self.rows)
        return ", ".join(f"{counts[result]:,} {result}" for result in RowResult)


def upload(*, table: str, file: IO[bytes], name: str, actor: User | None) -> TableImport:
    """Store the file, so that the import matches its preview. An `actor` of None is the command line."""
    _require_role(table, actor)
    data = file.read(tables.MAX_BYTES + 1)
    if len(data) > tables.MAX_BYTES:
        raise RefusedError(f"The file is larger than {tables.MAX_BYTES // MEGABYTE} MB. Import it in parts.")
    document = documents.store(io.BytesIO(data))
    pending = TableImport.objects.filter(table=table, document=document, imported_at=None).first()
    return pending or TableImport.objects.create(
        table=table, document=document, file_name=one_line(name, 255)
    )


def preview(
    *, batch: TableImport, notation: TableNotation, actor: User | None, seconds: float = math.inf
) -> ImportReport:
    return _process_file(batch, notation, actor, seconds, commit=False)


def run(
    *, batch: TableImport, notation: TableNotation, actor: User | None, seconds: float = math.inf
) -> ImportReport:
    """Imports nothing if the rows hold the write lock for longer than `seconds`."""
    report = _process_file(batch, notation, actor, seconds, commit=True)
    if report.problems:
        first, *others = report.problems
        have = "rows have problems" if len(others) > 1 else "row has a problem"
        more = f" {len(others):,} more {have}." if others else ""
        raise RefusedError(f"{first}{more} Nothing was imported.")
    if report.changes_something:
        checking.recheck_outside_lock(Invoice.objects.all())
    return report


def _require_role(table: str, actor: User | None) -> None:
    if actor:
        require_role(actor, *IMPORTERS[table].roles)


def _process_file(
    batch: TableImport, notation: TableNotation, actor: User | None, seconds: float, *, commit: bool
) -> ImportReport:
    _require_role(batch.table, actor)
    importer = IMPORTERS[batch.table](batch, actor)
    try:
        grids = tables.read_grids(batch.document.read(), encoding=notation.encoding)
        table = find_table(grids, importer.columns)
        _check_row_count(len(table.rows), importer.max_rows)
    except tables.TableError as error:
        return ImportReport([], [], [str(error)], ())
    parsed = [(record, _clean_row(importer, record)) for record in parse_rows(table, notation)]
    remarks = tuple(_remarks_on_file(table, notation))
    with write_lock():
        rows, problems = _import_rows(importer, parsed, until=time.monotonic() + seconds)
        if not problems:
            importer.finish()
        report = ImportReport(list(table.positions), rows, problems, (*importer.remarks, *remarks))
        if commit and not problems and report.changes_something:
            _record_import(batch, report, actor)
        else:
            transaction.set_rollback(True)
    return report


def _check_row_count(rows: int, limit: int) -> None:
    if not rows:
        raise tables.TableError("The table has no rows under its headings.")
    if rows > limit:
        raise tables.TableError(f"The table has {rows:,} rows. Import it in parts of at most {limit:,}.")


def _remarks_on_file(table: FoundTable, notation: TableNotation) -> Iterator[str]:
    if table.ignored:
        yield one_line(f"Columns that are not used: {', '.join(table.ignored)}.", 500)
    if table.encoding == tables.DEFAULT_ENCODING and not notation.encoding:
        values = (str(cell) for row in table.rows for cell in row.cells)
        if accented := next((value for value in values if not value.isascii()), None):
            yield (
                f"The file was read as {tables.ENCODINGS[table.encoding]}. "
                f"If “{one_line(accented, 60)}” has the wrong letters, choose another encoding."
            )


def _clean_row(importer: Importer, record: ParsedRow) -> ParsedRow:
    try:
        return record if record.problem else replace(record, values=dict(importer.clean(record.values)))
    except RefusedError as refusal:
        return replace(record, problem=str(refusal))


def _import_rows(
    importer: Importer, parsed: list[tuple[ParsedRow, ParsedRow]], *, until: float
) -> tuple[list[tuple[ParsedRow, RowResult]], list[str]]:
    """`parsed` has each row twice: as the file gives it, for the report, and as it was cleaned."""
    rows, problems = [], []
    for record, cleaned in parsed:
        if time.monotonic() >= until:
            raise RefusedError(
                f"The import was stopped at row {record.number:,}, because it was holding up other users. "
                "Nothing was imported. Import it in smaller parts, or with the import_table command."
            )
        try:
            if cleaned.problem:
                raise RefusedError(cleaned.problem)
            rows.append((record, importer.import_row(record.number, cleaned.values)))
        except ConflictingRowsError as conflict:
            problems.append(str(conflict))
        except RefusedError as refusal:
            problems.append(f"Row {record.number}: {refusal}")
    return rows, problems


def _record_import(batch: TableImport, report: ImportReport, actor: User | None) -> None:
    batch.imported_by, batch.imported_at, batch.summary = actor, timezone.now(), report.summary
    batch.save()
    message = f"{IMPORTERS[batch.table].label}: {report.summary}"
    data = {"table": batch.table, "sha256": batch.document.sha256, "message": message}
    audit.record("import_table", actor=actor, subject=batch, data=data)
