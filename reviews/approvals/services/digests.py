"""The daily email that lists the invoices waiting for a user."""

from zoneinfo import ZoneInfo

from django.conf import settings
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from reviews.accounts.models import User
from reviews.approvals.selectors import approver_warnings, approvers
from reviews.companies.models import Company
from reviews.core import audit, money
from reviews.core.lock import write_lock
from reviews.core.outbox import queue_email
from reviews.intake.models import OutgoingServer
from reviews.invoices.models import Invoice, State
from reviews.invoices.services import holds

SEND_HOUR = 8  # In the company's time zone.
MAX_LISTED = 30


def set_subscribed(*, is_subscribed: bool, actor: User) -> None:
    with write_lock():
        audit.save_and_record(User.objects.get(pk=actor.pk), {"daily_digest": is_subscribed}, actor=actor)


def send_due_digests() -> None:
    now = timezone.localtime(timezone=ZoneInfo(Company.load().time_zone))
    if now.hour < SEND_HOUR or not OutgoingServer.load().is_usable:
        return
    subscribers = User.objects.filter(is_active=True, daily_digest=True).exclude(email="")
    due = subscribers.exclude(digest_day__gte=now.date())
    for user in list(due):
        with write_lock():
            if due.filter(pk=user.pk).update(digest_day=now.date()):
                _send_digest(user)


def _send_digest(user: User) -> None:
    waiting = approvers.waiting_for(user).not_held().most_urgent_first()
    waiting = waiting.select_related("supplier", "round__bank_account")
    in_review = Invoice.objects.filter(state=State.NEEDS_REVIEW).not_held()
    to_approve, to_review = waiting.count(), in_review.count() if user.is_reviewer else 0
    counts = {
        "approve": to_approve,
        "review": to_review,
        "release or hold longer": _count_overdue_holds(user),
    }
    tasks = [f"{count} invoice{'s' * (count > 1)} to {verb}" for verb, count in counts.items() if count]
    if not tasks:
        return
    subject = f"You have {' and '.join(tasks)}."
    parts = [
        subject,
        *map(_describe_invoice, waiting[:MAX_LISTED]),
        f"All your work: {settings.SITE_URL}{reverse('home')}",
    ]
    event = audit.record("send_digest", actor=None, subject=user, data={"counts": counts})
    queue_email(event, [user], subject=subject, body="\n\n".join(parts))


def _count_overdue_holds(user: User) -> int:
    """Counts only invoices that would be this user's work once released."""
    states = [State.NEEDS_REVIEW] * user.is_reviewer + [State.PAYMENT_READY] * user.is_payer
    theirs = Q(state__in=states) | Q(pk__in=approvers.waiting_for(user).values("pk"))
    return holds.overdue_holds().filter(theirs).count()


def _describe_invoice(invoice: Invoice) -> str:
    days = (timezone.now() - invoice.clock_started_at).days
    facts = [
        str(invoice),
        invoice.amount_to_pay is not None and money.show(invoice.amount_to_pay, invoice.currency),
        invoice.due_date and f"due {invoice.due_date.day} {invoice.due_date:%b %Y}",
        days > 0 and f"waiting for {days} day{'s' * (days > 1)}",
    ]
    link = settings.SITE_URL + reverse("approve", args=[invoice.pk])
    return f"{', '.join(fact for fact in facts if fact)}\n{approver_warnings.email_summary(invoice)}\n{link}"
