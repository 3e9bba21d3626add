"""`invoiceflow verify_audit`: prove that nothing has been altered."""

from typing import Any

from django.core.management.base import CommandError

from reviews.management import base
from reviews.models import AuditHead
from reviews.services import verification


class Command(base.Command):
    help = "Check that the audit chain, the invoices' states and the stored files agree."

    def handle(self, *args: Any, **options: Any) -> None:
        head = AuditHead.load()
        with base.progress_bar(verification.size(), "record") as progress:
            problems = list(verification.problems(progress=progress.update))
        for problem in problems:
            self.stdout.write(problem)
        if problems:
            raise CommandError(f"The audit trail does not verify ({len(problems)} found). {problems[0]}")
        self.stdout.write(f"The audit trail verifies: {head.number} events, ending in {head.hash}.")
