"""The start-up steps that the `invoiceflow` and `celery` commands share."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import dj_database_url
import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from invoiceflow import home, logs

MIGRATION_LOCK = int.from_bytes(b"invoices")  # Any number that no other program is likely to lock.


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Report an expected error as one line on standard error, with no traceback."""
    try:
        yield
    except (CommandError, DatabaseError, ImproperlyConfigured, OSError) as error:
        prefix = "The database cannot be used: " if isinstance(error, DatabaseError) else ""
        first_line = str(error).removeprefix("Error: ").strip().partition("\n")[0]
        sys.exit(f"invoiceflow: {prefix}{first_line}")


def prepare_data_folder() -> None:
    os.umask(0o077)  # Keeps new files private in this process and its children, whichever library makes them.
    try:
        home.prepare()
    except OSError as error:
        raise CommandError(f"The data folder {home.folder()} cannot be used: {error.strerror}.") from error


def set_up_django() -> None:
    try:
        django.setup()
    except dj_database_url.ParseError:
        raise CommandError(
            "DATABASE_URL must look like postgresql://user:password@host/name, "
            "with special characters percent-encoded."
        ) from None
    logs.log_thread_errors()


def migrate() -> None:
    from reviews.reporting.derived import table_setup  # noqa: PLC0415 - needs Django to be set up.

    with _migration_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)
        table_setup.install(connection)  # In case the last upgrade was interrupted while it built the tables.


def upgrade_old_invoices() -> None:
    """Must finish before a process checks or pays invoices that an earlier release read."""
    from reviews.invoices.services import documents  # noqa: PLC0415 - these need Django to be set up.
    from reviews.management.base import progress_bar  # noqa: PLC0415
    from reviews.processing.services import upgrade  # noqa: PLC0415

    if remaining := upgrade.count_remaining():
        with _migration_lock(), documents.sandbox(), progress_bar(remaining, "record") as bar:
            upgrade.catch_up(progress=bar.update)


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Machines that share PostgreSQL need not share a folder, so there the database holds the lock."""
    if connection.vendor != "postgresql":
        with home.file_lock("setup"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.close()  # Releases the lock.
