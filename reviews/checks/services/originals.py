"""Cancel an invoice that a correction replaces, and reopen it if the correction is stopped.

The caller holds the write lock.
"""

from reviews.accounts.models import Role, User
from reviews.checks.services import checking
from reviews.core.outbox import notify
from reviews.invoices.models import BEFORE_EXPORT, Invoice, Reason, State
from reviews.invoices.services.transitions import move


def cancel_original(correction: Invoice, actor: User) -> None:
    if original := Invoice.objects.filter(pk=correction.replaces_id or 0, state__in=BEFORE_EXPORT).first():
        note = f"Invoice {correction.invoice_number} {_note_ending(correction)}"
        move(original, original.cancel, note, actor=actor, note=note)


def reopen_original(correction: Invoice) -> None:
    """For a correction that a person has just rejected or cancelled. Otherwise neither would be paid."""
    cancelled = Invoice.objects.filter(state=State.FAILED, failure_reason=Reason.CANCELLED)
    replaced = cancelled.filter(failure_message__endswith=_note_ending(correction))
    if original := replaced.filter(pk=correction.replaces_id or 0).first():
        checking.recheck(original)
        note = f"Correction #{correction.pk} was stopped, so this invoice may be owed after all."
        event = move(original, original.reopen, actor=None, note=note, data=checking.findings_data(original))
        text, path = f"{original} is back in review.", original.get_absolute_url()
        notify(event, User.objects.holding(Role.REVIEWER), text=text, detail=note, path=path)


def _note_ending(correction: Invoice) -> str:
    """Stored notes are searched for this text, so it cannot be reworded."""
    return f"(#{correction.pk}) replaces it."
