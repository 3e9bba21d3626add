"""The `invoiceflow` command: Django's management commands, with first-use set-up and one-line errors."""

import difflib
import gc
import io
import os
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import dj_database_url
import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import (
    CommandError,
    call_command,
    execute_from_command_line,
    get_commands,
    load_command_class,
)
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from invoiceflow import __version__, home, logs
from invoiceflow.supervisor import is_supervised

HELP = {"help", "-h", "--help"}
STORE_NOTHING = {"extract", "help"}
NEED_NO_DATA = {"-h", "--help", "--pack"}  # An evidence pack is checked without a database.
MANAGE_THE_SCHEMA = "check makemigrations migrate restore showmigrations sqlmigrate squashmigrations".split()
CHECK_OR_PAY = {"ingest", "payment_run", "resume", "serve", "web", "worker"}
MIGRATION_LOCK = int.from_bytes(b"invoices")  # Any number that no other program is likely to lock.


def main() -> None:
    try:
        _run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # The reader of our output, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except DatabaseError as error:
        _fail(f"The database cannot be used: {error}")
    except (CommandError, ImproperlyConfigured, OSError) as error:
        _fail(str(error).removeprefix("Error: "))


def _run(arguments: list[str]) -> None:
    command = arguments[0] if arguments else "help"
    if command in ("version", "--version"):
        sys.stdout.write(f"InvoiceFlow {__version__}\n")
        return
    needs_data = command not in STORE_NOTHING and not NEED_NO_DATA & {a.partition("=")[0] for a in arguments}
    if needs_data:
        _prepare_home()
    _set_up_django()
    gc.freeze()  # All that is loaded by now stays, so the collector need not go through it, even at exit.
    logs.log_thread_errors()
    _refuse_unknown(command)
    if command in HELP and not arguments[1:]:
        sys.stdout.writelines(_overview())
        return
    if needs_data and command not in MANAGE_THE_SCHEMA and not is_supervised():
        _migrate()
        if command in CHECK_OR_PAY:
            _catch_up()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a name that the terminal cannot show.
    execute_from_command_line(["invoiceflow", *arguments])


def _prepare_home() -> None:
    try:
        home.keep_new_files_private()
        home.prepare()
    except OSError as error:
        raise CommandError(f"The data folder {home.folder()} cannot be used: {error.strerror}.") from error


def _set_up_django() -> None:
    try:
        django.setup()
    except dj_database_url.ParseError:
        raise CommandError(
            "DATABASE_URL must look like postgresql://user:password@host/name, with signs percent-encoded."
        ) from None


def _refuse_unknown(command: str) -> None:
    if command not in {*get_commands(), *HELP}:
        near = difflib.get_close_matches(command, get_commands(), n=1)
        hint = f"Did you mean {near[0]}?" if near else "`invoiceflow help` lists them."
        raise CommandError(f"There is no command {command!r}. {hint}")


def _overview() -> Iterator[str]:
    yield "usage: invoiceflow COMMAND [OPTIONS]\n\n"
    for name in sorted(name for name, app in get_commands().items() if app == "reviews"):
        summary = load_command_class("reviews", name).help.partition(". ")[0].removesuffix(".")
        yield textwrap.fill(f"  {name:<17}{summary}", 100, subsequent_indent=" " * 19) + "\n"
    yield "\n`invoiceflow help COMMAND` lists its options. Django's own commands, such as check, work too.\n"


def _migrate() -> None:
    from reviews.reporting.derived import installation  # noqa: PLC0415 - it needs Django to be set up.

    with _alone():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)
        installation.install(connection)  # In case the last upgrade was cut short while it built them.


def _catch_up() -> None:
    from reviews.invoices.services import documents  # noqa: PLC0415
    from reviews.management.base import progress_bar  # noqa: PLC0415 - they need Django to be set up.
    from reviews.processing.services import upgrade  # noqa: PLC0415

    if remaining := upgrade.remaining():
        with _alone(), documents.sandbox(), progress_bar(remaining, "record") as bar:
            upgrade.catch_up(progress=bar.update)


@contextmanager
def _alone() -> Iterator[None]:
    """Machines that share PostgreSQL need not share a folder, so there the database holds the lock."""
    if connection.vendor != "postgresql":
        with home.exclusive("setup"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.close()  # Which lets go of it.


def _fail(message: str) -> NoReturn:
    sys.exit(f"invoiceflow: {message.strip().splitlines()[0]}")
