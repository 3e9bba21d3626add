"""What a file means when it comes again: its sender still wants paying, and the first may never be paid.

The caller holds the write lock.
"""

from collections.abc import Iterable

from reviews.checks.services import checking
from reviews.core.outbox import notify
from reviews.intake.services import mail_tasks
from reviews.invoices.models import TIMEOUTS, WORKING, Filing, Invoice, State
from reviews.invoices.services.transitions import move


def reopen_timed_out(originals: Iterable[Invoice]) -> list[Invoice]:
    """Reopen those that only timed out. Returns the others that were stopped and have no live copy."""
    stopped = {each.pk: each for original in originals for each in _failed_originals(original, frozenset())}
    for invoice in stopped.values():
        if invoice.failure_reason in TIMEOUTS:
            note = "It had timed out, and its file has come again."
            checking.refresh(invoice)
            event = move(invoice, invoice.reopen, actor=None, note=note, data=checking.summary(invoice))
            text = f"{invoice} is back in review."
            notify(
                event,
                mail_tasks.reviewers_or_admins(),
                text=text,
                detail=note,
                path=invoice.get_absolute_url(),
            )
    return [invoice for invoice in stopped.values() if invoice.state == State.FAILED]


def describe_unpaid(stopped: Iterable[Invoice]) -> str:
    outcomes = (
        f"#{each.pk} ({(each.get_filed_as_display() or each.get_failure_reason_display()).lower()})"
        for each in stopped
    )
    return f"It came before as {', '.join(outcomes)}, which will not be paid."


def _failed_originals(invoice: Invoice, passed: frozenset[int]) -> list[Invoice]:
    """Follows a duplicate to its original, and a split file to its parts."""
    copies = Invoice.objects.filter(document=invoice.document_id).exclude(state__in=[State.FAILED, *WORKING])
    if invoice.state != State.FAILED or copies.exists():
        return []
    passed |= {invoice.pk}
    if invoice.filed_as == Filing.SPLIT:
        return [
            each for part in invoice.excerpts.filter(filed_as="") for each in _failed_originals(part, passed)
        ]
    if invoice.duplicate_of and invoice.duplicate_of_id not in passed:
        return _failed_originals(invoice.duplicate_of, passed)
    return [invoice]
