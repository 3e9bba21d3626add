"""`invoiceflow resume`: continue stuck invoices from the stage that they had reached."""

from contextlib import nullcontext
from typing import Any

from django.core.management.base import CommandError, CommandParser

from reviews.invoices.models import Invoice
from reviews.invoices.services.enqueue import without_waking_workers
from reviews.management import base
from reviews.processing.services import pipeline, recovery
from reviews.processing.services.recovery import ResumeResult


class Command(base.Command):
    help = (
        "Continue invoices whose job was lost, whose worker stopped, or that failed for a technical reason."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", nargs="*", type=int, metavar="ID", help="by default, every stuck invoice")
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--dry-run", action="store_true", help="say what would be done, and change nothing")
        mode.add_argument("--wait", action="store_true", help="also do the work; no worker is needed")

    def handle(self, *args: Any, ids: list[int], dry_run: bool, wait: bool, **options: Any) -> None:
        if unknown := [pk for pk in ids if not Invoice.objects.filter(pk=pk).exists()]:
            raise CommandError(f"There is no invoice #{unknown[0]}. Nothing was resumed.")
        results: dict[int, ResumeResult] = {}
        with without_waking_workers() if wait else nullcontext():
            for pk in dict.fromkeys(ids) or recovery.stuck_invoice_ids():
                results[pk] = recovery.resume(invoice_id=pk, dry_run=dry_run)
                self.stdout.write(f"#{pk}: {results[pk].reason} {_describe_next_step(results[pk], dry_run)}")
            if wait:
                self._process([pk for pk, each in results.items() if each.stage])
        if not results:
            self.stdout.write("No invoice is stuck.")
        if refused := [pk for pk, each in results.items() if each.is_refused]:
            first = f"#{refused[0]}: {results[refused[0]].reason}"
            raise CommandError(f"{len(refused)} of {len(results)} cannot be resumed. {first}")

    def _process(self, ids: list[int]) -> None:
        with base.progress_bar(len(ids), "invoice") as progress:
            for pk in ids:
                pipeline.run_until_done(invoice_id=pk)
                progress.update()
        for pk in ids:
            self.stdout.write(f"#{pk} is now {Invoice.objects.get(pk=pk).state}.")


def _describe_next_step(result: ResumeResult, dry_run: bool) -> str:
    if result.stage is None:
        return "Nothing was changed."
    label = result.stage.label
    return f"Processing {'would resume' if dry_run else 'resumes'} with {label[0].lower()}{label[1:]}."
