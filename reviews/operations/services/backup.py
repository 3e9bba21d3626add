"""Makes a backup while the installation runs, and reads it back to check it."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import msgspec
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from django.utils.crypto import salted_hmac

from invoiceflow import __version__
from invoiceflow.storage import atomic_write
from reviews.audit.models import AuditHead, Event
from reviews.core import audit, chain
from reviews.core.canonical import digest
from reviews.core.errors import RefusedError
from reviews.core.lock import write_lock
from reviews.invoices.models import Document
from reviews.operations.formats import backup_archive
from reviews.operations.formats.backup_archive import ArchiveError, BackupHeader, ChainEnd, TableInfo
from reviews.operations.services.backup_tables import backed_up_models, describe_table, dump_rows

Progress = Callable[[int], object]  # Called with how many more rows, files or bytes are done.


@dataclass
class DataFaults:
    """Faults in the installation's own data. They are reported, and do not stop the backup."""

    count: int = 0
    first: str = ""

    def add(self, fault: str) -> None:
        self.count, self.first = self.count + 1, self.first or fault


@dataclass(frozen=True, slots=True)
class BackupResult:
    header: BackupHeader
    has_key: bool
    faults: DataFaults = field(default_factory=DataFaults)


def count_records() -> int:
    """Roughly the total that `create_backup` reports progress towards."""
    rows = sum(model._base_manager.count() for model in backed_up_models().values())
    return 2 * (rows + Document.objects.count())


def key_fingerprint(key: str) -> str:
    return salted_hmac("invoiceflow.backup", "", secret=key, algorithm="sha256").hexdigest()


def create_backup(
    *, path: Path, with_key: bool = True, progress: Progress = lambda count: None
) -> BackupResult:
    """The file appears only once it is complete and has been read back.

    A secret key that comes from the environment is never included.
    """
    has_key = with_key and not os.environ.get("INVOICEFLOW_SECRET_KEY")
    with atomic_write(path) as file, tempfile.TemporaryFile("w+") as originals:
        with backup_archive.write_archive(file, small=path.suffix == ".xz") as writer:
            with _snapshot():
                result = BackupResult(_build_header(), has_key)
                _write_rows(writer, result, progress)
                originals.writelines(f"{each.storage_name}\n" for each in Document.objects.iterator())
            originals.seek(0)
            for line in originals:  # An original never changes, so the snapshot need not wait for these.
                _write_original(writer, line.strip(), result.faults)
                progress(1)
        try:
            _verify_archive(file, result, progress)
        except ArchiveError as error:
            raise RefusedError(f"The backup did not read back as it was written. {error}") from error
    with write_lock():
        action = "make_faulty_backup" if result.faults.count else "make_backup"
        data = {"head": result.header.head, "secret_key": has_key}
        audit.record(action, actor=None, note=result.faults.first, data=data)
    return result


@contextmanager
def _snapshot() -> Iterator[None]:
    """A read-only transaction with a consistent view, which blocks no writer."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic(durable=True):
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        cursor.execute("BEGIN DEFERRED")  # `atomic` would begin IMMEDIATE, which is the write lock.
        try:
            yield
        finally:
            connection.rollback()


def _build_header() -> BackupHeader:
    loader, head = MigrationLoader(connection), AuditHead.load()
    if any(app == "reviews" for app, _ in loader.applied_migrations.keys() - loader.disk_migrations.keys()):
        raise RefusedError("A newer InvoiceFlow has changed this database. Back it up with that version.")
    return BackupHeader(
        version=__version__,
        made_at=timezone.now(),
        migrations=tuple(loader.graph.leaf_nodes()),
        tables={name: describe_table(model) for name, model in backed_up_models().items()},
        head=ChainEnd(head.number, head.hash),
        key_fingerprint=key_fingerprint(settings.SECRET_KEY),
    )


def _write_rows(writer: backup_archive.ArchiveWriter, result: BackupResult, progress: Progress) -> None:
    writer.add(backup_archive.HEADER, msgspec.json.format(msgspec.json.encode(result.header)))
    if result.has_key:
        writer.add(backup_archive.KEY, settings.SECRET_KEY.encode())
    for name, model in backed_up_models().items():
        for number, chunk in enumerate(dump_rows(model), 1):
            writer.add(f"{backup_archive.ROWS}{name}/{number:06}.jsonl", chunk)
            progress(chunk.count(b"\n"))


def _write_original(writer: backup_archive.ArchiveWriter, name: str, faults: DataFaults) -> None:
    try:
        original = default_storage.open(name)
    except FileNotFoundError:
        faults.add(f"The stored file {name} is missing.")
    else:
        with original:
            writer.add(name, original)


def _verify_archive(file: IO[bytes], result: BackupResult, progress: Progress) -> None:
    """Check the archive against its manifest, each original against its hash, and the audit chain."""
    header, last = backup_archive.read_header(file), chain.ChainLink(0, "", chain.GENESIS)
    rows = dict.fromkeys(header.tables, 0)
    for member in backup_archive.read_members(file):
        lines = member.file.readlines() if member.table else []
        progress(len(lines) or 1)
        if member.table:
            rows[member.table] += len(lines)
        elif member.name != backup_archive.KEY and not member.name.endswith(member.sha256):
            result.faults.add(f"The stored file {member.name} has been altered.")
        if member.table == Event._meta.db_table:
            links = [_chain_link(header.tables[member.table], line) for line in lines]
            for fault in chain.find_breaks(links, after=last):
                result.faults.add(fault)
            last = links[-1]
    if rows != {name: table.rows for name, table in header.tables.items()}:
        raise ArchiveError("The row counts differ from the header's.")
    if ChainEnd(last.number, last.hash) != header.head:
        result.faults.add("The audit trail does not stop at its recorded end.")


def _chain_link(events: TableInfo, line: bytes) -> chain.ChainLink:
    row = dict(zip(events.columns, msgspec.json.decode(line), strict=True))
    return chain.ChainLink(row["number"], digest(row["text"]), row["hash"])
