"""`invoiceflow resume`: continue stuck invoices from their last checkpoint."""

from contextlib import nullcontext
from typing import Any

from django.core.management.base import CommandError, CommandParser

from reviews.invoices.models import Invoice
from reviews.invoices.services.enqueue import without_waking_workers
from reviews.management import base
from reviews.processing.services import pipeline, recovery
from reviews.processing.services.recovery import ResumeOutcome, ResumeResult


class Command(base.Command):
    help = (
        "Continue invoices whose job was lost, whose worker stopped, or that failed for a technical reason."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", nargs="*", type=int, metavar="ID", help="without any, all that are stuck")
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--dry-run", action="store_true", help="say what would be done, and change nothing")
        mode.add_argument("--wait", action="store_true", help="also do the work; no worker is needed")

    def handle(self, *args: Any, ids: list[int], dry_run: bool, wait: bool, **options: Any) -> None:
        if unknown := [pk for pk in ids if not Invoice.objects.filter(pk=pk).exists()]:
            raise CommandError(f"There is no invoice #{unknown[0]}. Nothing was resumed.")
        found: dict[int, ResumeResult] = {}
        with without_waking_workers() if wait else nullcontext():
            for pk in dict.fromkeys(ids) or recovery.stuck_invoice_ids():
                found[pk] = recovery.resume(invoice_id=pk, dry_run=dry_run)
                self.stdout.write(f"#{pk}: {found[pk].reason} {_consequence(found[pk], dry_run)}")
            if wait:
                self._work_on([pk for pk, each in found.items() if each.outcome is ResumeOutcome.RESUMED])
        if not found:
            self.stdout.write("No invoice is stuck.")
        if refused := [pk for pk, each in found.items() if each.outcome is ResumeOutcome.REFUSED]:
            first = f"#{refused[0]}: {found[refused[0]].reason}"
            raise CommandError(f"{len(refused)} of {len(found)} cannot be resumed. {first}")

    def _work_on(self, ids: list[int]) -> None:
        with base.progress_bar(len(ids), "invoice") as progress:
            for pk in ids:
                pipeline.run_until_done(invoice_id=pk)
                progress.update()
        for pk in ids:
            self.stdout.write(f"#{pk} is now {Invoice.objects.get(pk=pk).state}.")


def _consequence(found: ResumeResult, dry_run: bool) -> str:
    if found.stage is None:
        return "It is left as it is."
    label = found.stage.label
    return f"It {'would resume' if dry_run else 'resumes'} with {label[0].lower()}{label[1:]}."
