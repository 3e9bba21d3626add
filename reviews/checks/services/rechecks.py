"""Checking the invoices in review again after a wide change, without keeping everyone else waiting.

It need not commit with that change: submitting an invoice runs its checks once more.
"""

from django.db.models import QuerySet

from reviews.checks.rules.checks import check
from reviews.checks.services import checking
from reviews.checks.services.context import Dossier
from reviews.core.lock import write_lock
from reviews.invoices.models import Invoice, State


def recheck(invoices: QuerySet[Invoice]) -> None:
    """Call it once the write lock is released. It takes the lock for each invoice that has to change."""
    for invoice in invoices.filter(state=State.NEEDS_REVIEW).prefetch_related("findings"):
        if _is_out_of_date(invoice):
            with write_lock():
                checking.refresh_waiting(Invoice.objects.filter(pk=invoice.pk))


def _is_out_of_date(invoice: Invoice) -> bool:
    stored = invoice.supplier_id, invoice.due_date, {(f.key, f.message) for f in invoice.findings.all()}
    findings = check(checking.gather(Dossier(invoice)))
    return stored != (invoice.supplier_id, invoice.due_date, {(f.key, f.message) for f in findings})
