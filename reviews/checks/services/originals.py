"""Cancels an invoice that a correction replaces, and reopens it if the correction is stopped.

The caller holds the write lock.
"""

from reviews.accounts.models import Role, User
from reviews.checks.services import checking
from reviews.core.outbox import notify
from reviews.invoices.models import BEFORE_EXPORT, Invoice, Reason, State
from reviews.invoices.services.transitions import move


def cancel(correction: Invoice, actor: User) -> None:
    if original := Invoice.objects.filter(pk=correction.replaces_id or 0, state__in=BEFORE_EXPORT).first():
        move(original, original.cancel, _why(correction), actor=actor, note=_why(correction))


def reopen(correction: Invoice) -> None:
    """For a correction that a person has just rejected or cancelled. Otherwise neither would be paid."""
    cancelled = Invoice.objects.filter(state=State.FAILED, failure_reason=Reason.CANCELLED)
    replaced = cancelled.filter(pk=correction.replaces_id or 0, failure_message__endswith=_ending(correction))
    if original := replaced.first():
        checking.refresh(original)
        note = f"Its correction #{correction.pk} was stopped, so it may be owed after all."
        event = move(original, original.reopen, actor=None, note=note, data=checking.summary(original))
        text, path = f"{original} is back in review.", original.get_absolute_url()
        notify(event, User.objects.holding(Role.REVIEWER), text=text, detail=note, path=path)


def _why(correction: Invoice) -> str:
    return f"Invoice {correction.invoice_number} {_ending(correction)}"


def _ending(correction: Invoice) -> str:
    return f"(#{correction.pk}) replaces it."
