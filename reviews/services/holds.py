"""A hold keeps an invoice where it is until a date, and pauses its deadline."""

from datetime import date, timedelta

from django.utils import timezone

from reviews.models import Company, Invoice, State, User
from reviews.models.states import WAITING
from reviews.models.user import STAFF
from reviews.workflow import audit
from reviews.workflow.errors import RefusedError
from reviews.workflow.guards import clean_note, require_role
from reviews.workflow.lock import locked_invoice

HOLDABLE = (*WAITING, State.PAYMENT_READY)
LONGEST_HOLD = timedelta(days=365)


def hold(*, invoice_id: int, until: date, reason: str, actor: User) -> None:
    require_role(actor, *STAFF)
    reason = clean_note(reason, required_to="say why it is on hold")
    today = Company.load().today()
    if not today < until <= today + LONGEST_HOLD:
        raise RefusedError("A hold must end after today, and within a year.")
    with locked_invoice(invoice_id) as invoice:
        if invoice.state not in HOLDABLE:
            raise RefusedError(
                "Only an invoice that waits for review, approval or payment can be put on hold."
            )
        invoice.held_at = invoice.held_at or timezone.now()
        invoice.hold_until, invoice.hold_reason = until, reason
        invoice.save()
        audit.record("hold", actor=actor, invoice=invoice, note=reason, data={"until": until})


def release(*, invoice_id: int, actor: User) -> None:
    require_role(actor, *STAFF)
    with locked_invoice(invoice_id) as invoice:
        if invoice.hold_until is None:
            raise RefusedError("The invoice is not on hold.")
        _release(invoice, actor)


def release_ended() -> None:
    today = Company.load().today()
    ended = Invoice.objects.filter(state__in=HOLDABLE, hold_until__lte=today)
    for invoice_id in list(ended.values_list("pk", flat=True)):
        with locked_invoice(invoice_id) as invoice:
            if invoice.hold_until and invoice.hold_until <= today:
                _release(invoice, None)


def _release(invoice: Invoice, actor: User | None) -> None:
    if invoice.held_at:
        invoice.clock_started_at += timezone.now() - invoice.held_at
    invoice.held_at, invoice.hold_until, invoice.hold_reason = None, None, ""
    invoice.save()
    audit.record("release_hold", actor=actor, invoice=invoice)
