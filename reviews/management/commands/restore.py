"""`invoiceflow restore`: load a backup into an empty installation."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser

from invoiceflow import home
from invoiceflow.storage import StorageError
from reviews.management import base
from reviews.operations.formats.backup_archive import ArchiveError
from reviews.operations.services import restore


class Command(base.Command):
    help = "Restore load a backup into an empty installation, on either database, and verify it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="made by `invoiceflow backup`")
        parser.add_argument(
            "--without-secrets",
            action="store_true",
            help="restore without the backup's secret key; stored passwords must then be entered again",
        )

    def handle(self, *args: Any, file: Path, without_secrets: bool, **options: Any) -> None:
        with ExitStack() as stack:
            try:
                stack.enter_context(home.file_lock("serve", wait=False))
                stack.enter_context(home.file_lock("setup"))
                archive = stack.enter_context(file.open("rb"))
                progress = stack.enter_context(base.progress_bar(2 * file.stat().st_size, "B"))
                progress.unit_scale = True
                restored = restore.restore_backup(
                    file=archive, without_secrets=without_secrets, progress=progress.update
                )
            except BlockingIOError:
                raise CommandError(f"InvoiceFlow is serving {home.folder()}. Stop it first.") from None
            except (ArchiveError, StorageError) as error:
                raise CommandError(f"{file} was not restored. {error}") from error
            except OSError as error:
                raise CommandError(f"{file} was not restored: {error.strerror or error}.") from error
        self.stdout.write(f"Restored the backup of {restored.header.made_at:%Y-%m-%d %H:%M} UTC.")
        for warning in restored.warnings:
            self.stdout.write(f"Warning: {warning}")
        call_command("verify_audit", stdout=self.stdout)
