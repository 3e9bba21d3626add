"""Give each reviewer an invoice that no other reviewer has open."""

from django.db.models import Exists, OuterRef
from django.utils import timezone

from reviews.accounts.models import User
from reviews.core.lock import write_lock
from reviews.invoices.models import Invoice, State
from reviews.reviewing.models import Seat


def mark_invoice_open(*, invoice: Invoice, actor: User) -> list[User]:
    """Returns the other reviewers who have the invoice open."""
    Seat.objects.update_or_create(user=actor, defaults={"invoice": invoice, "seen_at": timezone.now()})
    others = Seat.objects.active().filter(invoice=invoice).exclude(user=actor)
    return [seat.user for seat in others.select_related("user")]


def find_next_invoice(*, actor: User, after: Invoice | None = None) -> Invoice | None:
    """The most urgent invoice that nobody else has open; with `after`, the next one down the queue."""
    taken = Seat.objects.active().filter(invoice=OuterRef("pk")).exclude(user=actor)
    queue = Invoice.objects.filter(~Exists(taken), state=State.NEEDS_REVIEW).not_held().most_urgent_first()
    if after is None:
        return queue.first()
    return queue.less_urgent_than(after).first() or queue.exclude(pk=after.pk).first()


def open_next_invoice(*, actor: User, after: Invoice | None = None) -> Invoice | None:
    with write_lock():
        if invoice := find_next_invoice(actor=actor, after=after):
            mark_invoice_open(invoice=invoice, actor=actor)
    return invoice
