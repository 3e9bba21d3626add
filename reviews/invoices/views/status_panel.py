"""The answer to "where is this invoice, who has it and why", and what this person can do about it."""

from dataclasses import dataclass

from django.urls import reverse

from reviews.accounts.models import STAFF, Role, User
from reviews.approvals.selectors import approvers
from reviews.approvals.views import steps
from reviews.coding.models import InvoiceCoding
from reviews.companies.models import Company
from reviews.invoices.models import TIMEOUTS, Invoice, Reason, State
from reviews.invoices.services import holds, transitions
from reviews.payments.services import plans
from reviews.processing.services import failures

_MILESTONES = {
    "Read": (State.RECEIVED, State.EXTRACTED),
    "Review": (State.NEEDS_REVIEW,),
    "Approval": (State.AWAITING_APPROVAL,),
    "Payment": (State.PAYMENT_READY, State.EXPORTED),
}
_SETBACKS = ("Put on hold", "Extend the hold", "Cancel invoice", "Send back", "Reverse payment")


@dataclass(frozen=True, slots=True)
class InvoiceStatus:
    who: str
    why: tuple[str, ...]
    milestones: tuple[tuple[str, str], ...]  # A label, and "done", "skipped", "now", "failed" or "ahead".
    steps: list[steps.StepRow]
    coding: list[str]  # Until a round has it in its snapshot.


@dataclass(frozen=True, slots=True)
class InvoiceAction:
    label: str
    url: str
    opens: str = "dialog"  # Or "page", or "nothing" for a button that acts at once.

    @property
    def leads(self) -> bool:
        """Whether it moves the invoice forward, and so deserves the page's one strong button."""
        return self.label not in _SETBACKS


def invoice_status(invoice: Invoice) -> InvoiceStatus:
    draft = None if invoice.round else InvoiceCoding.objects.filter(invoice=invoice).first()
    why = tuple(filter(None, _why(invoice)))
    return InvoiceStatus(
        _who(invoice), why, _milestones(invoice), steps.round_steps(invoice), draft.lines if draft else []
    )


def available_actions(invoice: Invoice, user: User) -> list[InvoiceAction]:
    """The most fitting one first."""

    def can(transition: str) -> bool:
        return transitions.is_allowed(invoice, transition, actor=user)

    is_held, is_ready = invoice.hold_until is not None, invoice.state == State.PAYMENT_READY
    can_hold = user.holds(*STAFF) and invoice.state in holds.HOLDABLE
    is_blocked = (
        invoice.round is not None and not invoice.round.closed_at and invoice.round.blocked_step != ""
    )
    offers = [
        ("Review", "review", "page", can("correct")),
        ("Decide", "approve", "page", invoice.state == State.AWAITING_APPROVAL and user.holds(Role.MANAGER)),
        ("Send back", "send_back_blocked", "nothing", is_blocked and user.holds(Role.ADMIN)),
        ("End the hold", "release_hold", "nothing", can_hold and is_held),
        ("Mark as paid", "settle", "dialog", can("settle")),
        ("Send back", "send_back", "dialog", is_ready and can("send_back")),
        ("Reverse payment", "reverse_payment", "dialog", can("reverse_payment")),
        ("Put on hold", "hold", "dialog", can_hold and not is_held),
        ("Extend the hold", "hold", "dialog", can_hold and is_held),
        ("Cancel invoice", "cancel", "dialog", can("cancel")),
    ]
    offered = [
        InvoiceAction(label, reverse(route, args=[invoice.pk]), opens)
        for label, route, opens, ok in offers
        if ok
    ]
    return (failure_actions(invoice) if can("reopen") else []) + offered


def failure_actions(invoice: Invoice) -> list[InvoiceAction]:
    """What an admin can do about a failure, the most fitting first."""

    def action(label: str, route: str, opens: str) -> InvoiceAction:
        return InvoiceAction(label, reverse(route, args=[invoice.pk]), opens)

    timed_out = invoice.failure_reason in TIMEOUTS
    reopen = action(
        "Reopen" if invoice.reader_version else "Key by hand", "reopen", "nothing" if timed_out else "dialog"
    )
    close = [] if invoice.closed_at else [action("Close", "close", "nothing")]
    if invoice.failure_reason == Reason.ENCRYPTED:
        return [action("Enter password", "unlock", "dialog"), reopen, *close]
    if invoice.failure_reason == Reason.ATTEMPTS_EXHAUSTED:
        return [action("Retry", "retry", "nothing"), reopen, *close]
    if timed_out:
        return [reopen, *close]
    return [*close, reopen, *([action("Retry", "retry", "nothing")] if failures.can_retry(invoice) else [])]


def _who(invoice: Invoice) -> str:
    match invoice.state:
        case State.RECEIVED | State.EXTRACTED:
            return "InvoiceFlow"
        case State.NEEDS_REVIEW:
            seated = [seat.user for seat in invoice.seats.occupied().select_related("user")]
            return _names(seated or list(User.objects.holding(Role.REVIEWER)), "reviewer")
        case State.AWAITING_APPROVAL:
            return _names(approvers.eligible_approvers(invoice), "manager")
        case State.PAYMENT_READY:
            return _names(list(User.objects.holding(Role.PAYER)), "payer")
        case State.EXPORTED:
            return "The bank"
        case State.FAILED if not invoice.closed_at:
            return _names(list(User.objects.holding(Role.ADMIN)), "admin")
    return "Completed"


def _names(people: list[User], role: str) -> str:
    if not people:
        return f"Nobody, until an admin names a {role} who can take it"
    return f"Any of {len(people)} {role}s" if len(people) > 3 else " or ".join(map(str, people))


def _why(invoice: Invoice) -> list[str]:
    if invoice.hold_until and invoice.state != State.FAILED:
        is_overdue = invoice.hold_until <= Company.load().today()
        overdue = "The hold is overdue. It lasts until a person ends it, or gives it a new date."
        return [f"On hold: {invoice.hold_reason}", overdue * is_overdue]
    match invoice.state:
        case State.RECEIVED | State.EXTRACTED:
            error = invoice.job.last_error if hasattr(invoice, "job") else ""
            return [f"It will be tried again. {error}" if error else "It has just come in."]
        case State.NEEDS_REVIEW:
            return [
                arrival_note(invoice),
                ", ".join(invoice.finding_labels) or "It only has to be submitted.",
            ]
        case State.AWAITING_APPROVAL if current := invoice.round:
            blocked = current.blocked_step
            return [current.reason, blocked and f"Nobody is able to approve the step “{blocked}”."]
        case State.PAYMENT_READY:
            return ["It has been approved.", plans.left_out_reason(invoice)]
        case State.EXPORTED:
            return ["Its payment has not been confirmed yet."]
        case State.FAILED:
            return [invoice.failure_message]
    return ["It has been paid."]


def arrival_note(invoice: Invoice) -> str:
    """The note of whoever returned the invoice to review."""
    arrivals = invoice.events.filter(to_state=State.NEEDS_REVIEW).exclude(from_state=State.NEEDS_REVIEW)
    event = arrivals.select_related("actor").last()
    return f"{event.actor or 'InvoiceFlow'}: {event.note}" if event and event.note else ""


def _milestones(invoice: Invoice) -> tuple[tuple[str, str], ...]:
    state, status, marks = invoice.failed_in or invoice.state, "done", []
    for label, states in _MILESTONES.items():
        if state in states:
            marks.append((label, "failed" if invoice.failed_in else "now"))
            status = "ahead"
        else:
            was_skipped = label == "Review" and status == "done" and invoice.reviewed_at is None
            marks.append((label, "skipped" if was_skipped else status))
    return tuple(marks)
