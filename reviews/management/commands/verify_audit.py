"""`invoiceflow verify_audit`: check that the audit trail and stored files are unaltered."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from reviews.audit.formats.checkpoint import MAX_BYTES, Checkpoint, InvalidCheckpointError
from reviews.audit.formats.evidence import PackError
from reviews.audit.models import AuditHead
from reviews.audit.services import evidence, pack_verification, verification
from reviews.management import base


class Command(base.Command):
    help = "Check that the audit chain, the invoices' states and the stored files agree."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--head", type=Path, metavar="FILE", help="also check against an audit checkpoint"
        )
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument(
            "--pack", type=Path, metavar="FILE", help="check an evidence pack instead; needs no database"
        )
        mode.add_argument(
            "--export-head",
            action="store_true",
            help="if the trail verifies, print an audit checkpoint to keep elsewhere",
        )

    def handle(
        self, *args: Any, head: Path | None, pack: Path | None, export_head: bool, **options: Any
    ) -> None:
        trusted = _read_checkpoint(head) if head else None
        if pack:
            self.stdout.write(_verify_pack(pack, trusted))
            return
        end = AuditHead.load()
        found, first = 0, ""
        with base.progress_bar(verification.count_records(), "record") as progress:
            for problem in verification.find_problems(trusted=trusted, progress=progress.update):
                found, first = found + 1, first or problem
                if not export_head:  # Standard output holds the checkpoint or nothing.
                    progress.clear()
                    self.stdout.write(problem)
        if found:
            raise CommandError(f"The audit trail does not verify ({found} found). {first}")
        if export_head:
            self.stdout.write(evidence.export_checkpoint(actor=None).as_text())
            return
        self.stdout.write(f"The audit trail verifies: {end.number} events, ending in {end.hash}.")
        if trusted:
            self.stdout.write(f"The trail matches the checkpoint at event {trusted.number}.")


def _read_checkpoint(path: Path) -> Checkpoint:
    try:
        with path.open("rb") as file:
            return Checkpoint.parse(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror}.") from error
    except InvalidCheckpointError as error:
        raise CommandError(f"{path}: {error}") from error


def _verify_pack(path: Path, trusted: Checkpoint | None) -> str:
    try:
        with path.open("rb") as file:
            found = pack_verification.verify(file, trusted=trusted)
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror}.") from error
    except PackError as error:
        raise CommandError(f"{path} does not verify. {error}") from error
    invoices = f"{found.invoices} invoice{'s' * (found.invoices != 1)}"
    summary = (
        f"The pack verifies: {invoices} and {found.events} events, "
        f"in a chain that ends at event {found.checkpoint.number} in {found.checkpoint.hash}."
    )
    if trusted is None:
        return f"{summary}\nThe pack is consistent. Add --head FILE to check it against an audit checkpoint."
    return f"{summary}\nThe checkpoint covers {found.covered_events} of those {found.events} events."
