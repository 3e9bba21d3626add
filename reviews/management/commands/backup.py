"""`invoiceflow backup`: write the whole installation to one archive."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from invoiceflow.storage import StorageError
from reviews.invoices.models import Document, Invoice
from reviews.management import base
from reviews.operations.services import backup


class Command(base.Command):
    help = "Write the database and the original files to one archive. The server may keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a new file, such as backup.tar.gz")
        parser.add_argument(
            "--without-key", action="store_true", help="leave out the key that decrypts stored passwords"
        )

    def handle(self, *args: Any, file: Path, without_key: bool, **options: Any) -> None:
        if file.exists():
            raise CommandError(f"{file} exists already. Choose a new name.")
        try:
            with base.progress_bar(backup.count_records(), "record") as progress:
                result = backup.create_backup(path=file, with_key=not without_key, progress=progress.update)
        except StorageError as error:
            raise CommandError(f"{error} No backup was made.") from error
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}. No backup was made.") from error
        invoices, files = (result.header.tables[model._meta.db_table].rows for model in (Invoice, Document))
        self.stdout.write(
            f"{file} holds {invoices:,} invoices and {files:,} files in {file.stat().st_size / 1e6:,.1f} MB, "
            "and has been read back and checked."
        )
        self.stdout.write(
            "The backup is not encrypted, and holds the secret key to the stored passwords. Keep it safe."
            if result.has_key
            else "The backup is not encrypted. It lacks the secret key, which a restore needs. Keep both."
        )
        if result.faults.count:
            raise CommandError(
                f"The backup was made, but the installation has faults ({result.faults.count} found). "
                f"{result.faults.first} Keep the earlier backups."
            )
