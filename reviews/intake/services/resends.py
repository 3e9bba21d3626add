"""Handles a file that is sent again: the supplier still wants payment, and the original may have failed.

The caller holds the write lock.
"""

from collections.abc import Iterable

from reviews.checks.services import checking
from reviews.core.outbox import notify
from reviews.intake.services import mail_tasks
from reviews.invoices.models import TIMEOUTS, WORKING, Filing, Invoice, State
from reviews.invoices.services.transitions import move


def reopen_timed_out(originals: Iterable[Invoice]) -> list[Invoice]:
    """Reopen the originals that only timed out. Return the other failed ones that have no live copy."""
    failed = {each.pk: each for original in originals for each in _failed_originals(original, frozenset())}
    for invoice in failed.values():
        if invoice.failure_reason in TIMEOUTS:
            note = "The invoice had timed out, and its file was received again."
            checking.recheck(invoice)
            event = move(invoice, invoice.reopen, actor=None, note=note, data=checking.findings_data(invoice))
            text = f"{invoice} is back in review."
            reviewers = mail_tasks.reviewers_or_admins()
            notify(event, reviewers, text=text, detail=note, path=invoice.get_absolute_url())
    return [invoice for invoice in failed.values() if invoice.state == State.FAILED]


def describe_unpaid(failed: Iterable[Invoice]) -> str:
    outcomes = (
        f"#{each.pk} ({(each.get_filed_as_display() or each.get_failure_reason_display()).lower()})"
        for each in failed
    )
    return f"This file was received before as {', '.join(outcomes)}, which will not be paid."


def _failed_originals(invoice: Invoice, visited: frozenset[int]) -> list[Invoice]:
    """Follows a duplicate to its original, and a split file to its parts."""
    copies = Invoice.objects.filter(document=invoice.document_id).exclude(state__in=[State.FAILED, *WORKING])
    if invoice.state != State.FAILED or copies.exists():
        return []
    visited |= {invoice.pk}
    if invoice.filed_as == Filing.SPLIT:
        parts = invoice.excerpts.filter(filed_as="")
        return [each for part in parts for each in _failed_originals(part, visited)]
    if invoice.duplicate_of and invoice.duplicate_of_id not in visited:
        return _failed_originals(invoice.duplicate_of, visited)
    return [invoice]
