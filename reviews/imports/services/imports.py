"""Importing a table: all of it or none. A preview is the same pass, rolled back."""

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
from reviews.checks.services.rechecks import recheck
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.text import one_line
from reviews.imports.formats import tables
from reviews.imports.formats.cells import Notation, Record, records
from reviews.imports.formats.columns import Column, Table, find_table
from reviews.imports.models import TableImport
from reviews.imports.services.importers.base import Importer, Outcome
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
class Report:
    columns: tuple[Column, ...]  # Those that the file has.
    rows: tuple[tuple[Record, Outcome], ...]
    problems: tuple[str, ...]
    remarks: tuple[str, ...]

    @property
    def changes_something(self) -> bool:
        return any(outcome is not Outcome.UNCHANGED for _, outcome in self.rows)

    @property
    def summary(self) -> str:
        counts = Counter(outcome for _, outcome in self.rows)
        return ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in Outcome)


def upload(*, table: str, file: IO[bytes], name: str, actor: User | None) -> TableImport:
    """Keep the file, so that what is imported is what was previewed. An `actor` of None is a command."""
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
    *, batch: TableImport, notation: Notation, actor: User | None, seconds: float = math.inf
) -> Report:
    return _pass_over(batch, notation, actor, seconds, keep=False)


def run(*, batch: TableImport, notation: Notation, actor: User | None, seconds: float = math.inf) -> Report:
    """It gives up, and imports nothing, once its rows have held the write lock for `seconds`."""
    report = _pass_over(batch, notation, actor, seconds, keep=True)
    if report.problems:
        first, *others = report.problems
        have = "rows have problems" if len(others) > 1 else "row has a problem"
        more = f" {len(others):,} more {have}." if others else ""
        raise RefusedError(f"{first}{more} Nothing was imported.")
    if report.changes_something:
        recheck(Invoice.objects.all())
    return report


def _require_role(table: str, actor: User | None) -> None:
    if actor:
        require_role(actor, *IMPORTERS[table].roles)


def _pass_over(
    batch: TableImport, notation: Notation, actor: User | None, seconds: float, *, keep: bool
) -> Report:
    _require_role(batch.table, actor)
    importer = IMPORTERS[batch.table](batch, actor)
    try:
        table = find_table(tables.grids(batch.document.read(), encoding=notation.encoding), importer.columns)
        _check_size(len(table.lines), importer.max_rows)
    except tables.TableError as error:
        return Report((), (), (str(error),), ())
    read = [(record, _cleaned(importer, record)) for record in records(table, notation)]
    remarks = tuple(_remarks_on_file(table, notation))
    with write_lock():
        rows, problems = _take(importer, read, until=time.monotonic() + seconds)
        if not problems:
            importer.finish()
        report = Report(tuple(table.places), tuple(rows), tuple(problems), (*importer.remarks, *remarks))
        if keep and not problems and report.changes_something:
            _record(batch, report, actor)
        else:
            transaction.set_rollback(True)
    return report


def _check_size(rows: int, limit: int) -> None:
    if not rows:
        raise tables.TableError("The table has no rows under its headings.")
    if rows > limit:
        raise tables.TableError(f"The table has {rows:,} rows. Import it in parts of at most {limit:,}.")


def _remarks_on_file(table: Table, notation: Notation) -> Iterator[str]:
    if table.ignored:
        yield one_line(f"Columns that are not used: {', '.join(table.ignored)}.", 500)
    if table.encoding == tables.DEFAULT_ENCODING and not notation.encoding:
        values = (str(cell) for line in table.lines for cell in line.cells)
        if accented := next((value for value in values if not value.isascii()), None):
            yield (
                f"The file was read as {tables.ENCODINGS[table.encoding]}. "
                f"If “{one_line(accented, 60)}” has the wrong letters, choose another encoding."
            )


def _cleaned(importer: Importer, record: Record) -> Record:
    try:
        return record if record.problem else replace(record, values=dict(importer.clean(record.values)))
    except RefusedError as refusal:
        return replace(record, problem=str(refusal))


def _take(
    importer: Importer, read: list[tuple[Record, Record]], *, until: float
) -> tuple[list[tuple[Record, Outcome]], list[str]]:
    """`read` has each row as the file gives it, which the report shows, and as it was cleaned."""
    rows, problems = [], []
    for record, cleaned in read:
        if time.monotonic() >= until:
            raise RefusedError(
                f"It was stopped at row {record.number:,}, because everyone else has to wait for it. "
                "Nothing was imported. Import it in smaller parts, or with the import_table command."
            )
        try:
            if cleaned.problem:
                raise RefusedError(cleaned.problem)
            rows.append((record, importer.take(record.number, cleaned.values)))
        except RefusedError as refusal:
            problems.append(f"Row {record.number}: {refusal}")
    return rows, problems


def _record(batch: TableImport, report: Report, actor: User | None) -> None:
    batch.imported_by, batch.imported_at, batch.summary = actor, timezone.now(), report.summary
    batch.save()
    message = f"{IMPORTERS[batch.table].label}: {report.summary}"
    data = {"table": batch.table, "sha256": batch.document.sha256, "message": message}
    audit.record("import_table", actor=actor, subject=batch, data=data)
