"""The `invoiceflow` command: Django's management commands, with first-use set-up and one-line errors."""

import difflib
import gc
import io
import os
import sys
import textwrap
from collections.abc import Iterator

from django.core.management import CommandError, execute_from_command_line, get_commands, load_command_class

from invoiceflow import __version__, startup
from invoiceflow.supervisor import is_supervised

HELP = {"help", "-h", "--help"}
COMMANDS_WITHOUT_DATA = {"extract", "help"}
OPTIONS_WITHOUT_DATA = {"-h", "--help", "--pack"}  # An evidence pack is verified without a database.
SCHEMA_COMMANDS = "check makemigrations migrate restore showmigrations sqlmigrate squashmigrations".split()
COMMANDS_THAT_CHECK_OR_PAY = {"ingest", "payment_run", "resume", "serve", "web", "worker"}


def main() -> None:
    with startup.exit_on_error():
        try:
            _run_command(sys.argv[1:])
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:  # The program that reads the output, such as `head`, has closed it.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)


def _run_command(arguments: list[str]) -> None:
    command = arguments[0] if arguments else "help"
    if command in ("version", "--version"):
        sys.stdout.write(f"InvoiceFlow {__version__}\n")
        return
    options = {argument.partition("=")[0] for argument in arguments}
    needs_data = command not in COMMANDS_WITHOUT_DATA and not options & OPTIONS_WITHOUT_DATA
    if needs_data:
        startup.prepare_data_folder()
    startup.set_up_django()
    gc.freeze()  # Everything loaded so far stays, so the garbage collector can skip it, even at exit.
    _require_known_command(command)
    if command in HELP and not arguments[1:]:
        sys.stdout.writelines(_usage_lines())
        return
    if needs_data and command not in SCHEMA_COMMANDS and not is_supervised():
        startup.migrate()
        if command in COMMANDS_THAT_CHECK_OR_PAY:
            startup.upgrade_old_invoices()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a name that the terminal cannot show.
    execute_from_command_line(["invoiceflow", *arguments])


def _require_known_command(command: str) -> None:
    if command not in {*get_commands(), *HELP}:
        similar = difflib.get_close_matches(command, get_commands(), n=1)
        hint = f"Did you mean {similar[0]}?" if similar else "`invoiceflow help` lists them."
        raise CommandError(f"There is no command {command!r}. {hint}")


def _usage_lines() -> Iterator[str]:
    yield "usage: invoiceflow COMMAND [OPTIONS]\n\n"
    for name in sorted(name for name, app in get_commands().items() if app == "reviews"):
        summary = load_command_class("reviews", name).help.partition(". ")[0].removesuffix(".")
        yield textwrap.fill(f"  {name:<17}{summary}", 100, subsequent_indent=" " * 19) + "\n"
    yield "\n`invoiceflow help COMMAND` lists its options. Django's own commands, such as check, work too.\n"
