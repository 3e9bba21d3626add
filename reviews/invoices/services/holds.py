"""A hold keeps an invoice where it is, and pauses its deadline, until a person releases it."""

from datetime import date, timedelta

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from reviews.accounts.models import STAFF, Role, User
from reviews.approvals.services import approvers
from reviews.audit.models import Event
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import clean_note, require_role
from reviews.core.lock import locked_invoice
from reviews.core.outbox import notify
from reviews.invoices.models import WAITING, Invoice, InvoiceQuerySet, State
from reviews.processing.rules.deadlines import Lateness

HOLDABLE = (*WAITING, State.PAYMENT_READY)
LONGEST_HOLD = timedelta(days=365)


def hold(*, invoice_id: int, until: date, reason: str, actor: User) -> None:
    """`until` is the day of the reminder. Holding a held invoice again gives it a new date and reason."""
    require_role(actor, *STAFF)
    reason = clean_note(reason, required_to="say why it is on hold")
    today = Company.load().today()
    if not today < until <= today + LONGEST_HOLD:
        raise RefusedError("A hold's date must be after today, and within a year.")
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
        now, deadlines = timezone.now(), Company.load().deadlines
        waited = (invoice.held_at or now) - invoice.clock_started_at
        # One that was about to time out when it was held must not fail as soon as it is released.
        invoice.clock_started_at = now - min(waited, deadlines.after(Lateness.ESCALATE))
        invoice.held_at, invoice.hold_until, invoice.hold_reason = None, None, ""
        invoice.save()
        audit.record("release_hold", actor=actor, invoice=invoice)


def overdue() -> InvoiceQuerySet:
    """Held invoices whose date has come."""
    return Invoice.objects.filter(state__in=HOLDABLE, hold_until__lte=Company.load().today())


def remind_of_overdue() -> None:
    """Once for each date. A held invoice gets no other reminder, so the trail shows if this one went."""
    latest = Event.objects.filter(invoice=OuterRef("pk"), action__in=["hold", "remind"]).reverse()
    due = overdue().alias(latest=Subquery(latest.values("action")[:1])).filter(latest="hold")
    for invoice_id in list(due.values_list("pk", flat=True)):
        with locked_invoice(invoice_id) as invoice:
            if due.filter(pk=invoice_id).exists():
                _remind(invoice)


def _remind(invoice: Invoice) -> None:
    people = approvers.of(invoice)
    if invoice.state != State.AWAITING_APPROVAL:
        people += User.objects.holding(Role.REVIEWER if invoice.state == State.NEEDS_REVIEW else Role.PAYER)
    holder = invoice.events.filter(action="hold").values_list("actor", flat=True).last()
    people += User.objects.filter(pk=holder or 0, is_active=True)
    message = "The hold's date has come. The invoice stays on hold until a person releases it."
    event = audit.record("remind", actor=None, invoice=invoice, data={"message": message})
    notify(
        event,
        people or User.objects.holding(Role.ADMIN),
        text=f"{invoice} is still on hold.",
        detail=f"{message} The reason was: {invoice.hold_reason}",
        path=invoice.get_absolute_url(),
    )
