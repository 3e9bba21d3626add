"""Restores a backup of this release or any earlier one into an empty installation, all or nothing."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from django.apps import apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.sql import emit_post_migrate_signal
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from invoiceflow import __version__, home
from reviews.accounts.models import AttemptCount
from reviews.audit.models import AuditHead
from reviews.core.errors import RefusedError
from reviews.operations.formats import backup_archive
from reviews.operations.formats.backup_archive import ArchiveError, BackupHeader, NewerArchiveError
from reviews.operations.services import backup_tables, post_restore
from reviews.operations.services.backup import Progress, key_fingerprint
from reviews.reporting.derived import table_setup


@dataclass(frozen=True, slots=True)
class RestoreResult:
    header: BackupHeader
    warnings: tuple[str, ...]


def restore_backup(
    *, file: IO[bytes], without_secrets: bool = False, progress: Progress = lambda size: None
) -> RestoreResult:
    """Build the backup's schema, load it and migrate it forward, all in one transaction.

    `progress` counts bytes, and the archive is read twice.
    """
    header = backup_archive.read_header(file)
    is_known = set(header.migrations) <= MigrationLoader(None).disk_migrations.keys()
    if not is_known or _parse_version(header.version) > _parse_version(__version__):
        raise NewerArchiveError(header.version)
    _require_empty()
    key = _choose_key(header, _verify_archive(file, header, progress), without_secrets=without_secrets)
    # SQLite's migrations need its foreign keys off, which cannot be done within a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic(durable=True), _using_key(key):
        _require_empty()  # Again, because checking a large archive takes a while.
        _drop_tables()
        _load_archive(file, header, progress)
        _migrate_forward()
        warnings = post_restore.prevent_repeats(header)
    if key_fingerprint(key) != header.key_fingerprint:
        warnings.append("Stored passwords and second factors could not be kept. Enter them again.")
    return RestoreResult(header, tuple(warnings))


def _parse_version(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", version)[:3]]


def _require_empty() -> None:
    """An installation that was only started, or had a failed sign-in, still counts as empty."""
    present = connection.introspection.table_names()
    for name, model in backup_tables.backed_up_models().items():
        counts_as_data = model._meta.app_label == "reviews" and model not in (AuditHead, AttemptCount)
        if counts_as_data and name in present and model._base_manager.exists():
            raise RefusedError(
                "This installation holds data. Restore into a new INVOICEFLOW_HOME, or an empty database."
            )


def _verify_archive(file: IO[bytes], header: BackupHeader, progress: Progress) -> str:
    """Read the whole archive before anything is changed. Return its secret key, if it has one."""
    key = ""
    for member in _read_with_progress(file, progress):
        if member.name == backup_archive.KEY:
            key = member.file.read().decode(errors="replace")
        elif member.table and member.table not in header.tables:
            raise ArchiveError("The backup is damaged: it has rows that its header does not list.")
    return key


def _choose_key(header: BackupHeader, archived: str, *, without_secrets: bool) -> str:
    """Stored secrets stay encrypted throughout, so they need the key that the backup was made under."""
    is_configured = bool(os.environ.get("INVOICEFLOW_SECRET_KEY"))
    key = archived if archived and not is_configured else settings.SECRET_KEY
    if without_secrets or key_fingerprint(key) == header.key_fingerprint:
        return key
    remedy = (
        "Unset INVOICEFLOW_SECRET_KEY, or set it to the archive's `secret_key`"
        if archived
        else "Set INVOICEFLOW_SECRET_KEY to that key"
    )
    raise RefusedError(
        f"The backup's stored passwords need the secret key that it was made under. {remedy}, "
        "or add --without-secrets."
    )


@contextmanager
def _using_key(key: str) -> Iterator[None]:
    """The key is saved before the rows commit, which is harmless while the installation is empty."""
    previous, settings.SECRET_KEY = settings.SECRET_KEY, key
    try:
        yield
        if key != previous:
            home.save_secret_key(key)
    except BaseException:
        settings.SECRET_KEY = previous
        raise


def _drop_tables() -> None:
    """An empty installation may have today's schema, which the backup's need not be."""
    table_setup.remove(connection)  # The last migration builds them again, from the restored rows.
    ours = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    ours.add(MigrationRecorder.Migration._meta.db_table)
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for name in connection.introspection.table_names():
            if name in ours or name.startswith("reviews_"):
                cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(name)}{cascade}")


def _load_archive(file: IO[bytes], header: BackupHeader, progress: Progress) -> None:
    """Foreign keys are checked at the end, so the tables' order and circular references do not matter."""
    old_apps = MigrationExecutor(connection).migrate(list(header.migrations)).apps
    models = backup_tables.backed_up_models(old_apps)
    connection.check_constraints()  # This also defers again those that a migration made immediate.
    for name, table in header.tables.items():
        if name not in models or set(table.columns) != backup_tables.fields_by_column(models[name]).keys():
            raise ArchiveError(f"The backup's table {name} does not match its migrations.")
        with connection.cursor() as cursor:  # The backup has whatever rows a migration made.
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(name)}")
    for member in _read_with_progress(file, progress):
        if name := member.table:
            with _report_database_errors(f"table {name}"):
                backup_tables.load_rows(models[name], header.tables[name].columns, member.file)
        elif member.name != backup_archive.KEY and not default_storage.exists(member.name):
            default_storage.save(member.name, File(member.file))
    with _report_database_errors("foreign keys"):
        connection.check_constraints()
    for name, table in header.tables.items():
        if models[name]._base_manager.count() != table.rows:
            raise ArchiveError(f"The backup is damaged: its table {name} has the wrong number of rows.")
        backup_tables.set_last_id(models[name], table.last_id)


def _migrate_forward() -> None:
    def after_each(action: str, *details: object) -> None:
        if action == "apply_success":  # PostgreSQL alters no table that has deferred checks pending.
            connection.check_constraints()

    executor = MigrationExecutor(connection, after_each)
    executor.migrate(executor.loader.graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)  # Installs the triggers.


@contextmanager
def _report_database_errors(part: str) -> Iterator[None]:
    try:
        yield
    except (DataError, IntegrityError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")  # The further lines quote the row.
        raise ArchiveError(f"The database rejected the backup's {part}: {cause}.") from error


def _read_with_progress(file: IO[bytes], progress: Progress) -> Iterator[backup_archive.ArchiveMember]:
    done = 0
    for member in backup_archive.read_members(file):
        yield member
        progress(file.tell() - done)
        done = file.tell()
