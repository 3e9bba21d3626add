"""The base class and the progress bar of InvoiceFlow's commands."""

from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from reviews.core.errors import RefusedError


class Command(BaseCommand):
    """Fails with one line, and keeps Django's own options out of its help."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.called_from_command_line = False  # Raise, rather than print the usage and exit.
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        """With --traceback Django lets an error through, and `invoiceflow.cli` prints it."""
        try:
            super().run_from_argv([*argv[:2], "--traceback", *argv[2:]])
        except RefusedError as refusal:
            raise CommandError(refusal) from refusal


def progress_bar(total: int, unit: str) -> "tqdm[NoReturn]":
    """Shown only on a terminal, and only after half a second."""
    return tqdm(total=total, unit=unit, disable=None, delay=0.5, leave=False)
