"""Telling people and other systems about an event, in its own transaction. Beat wakes the senders."""

import re
from collections.abc import Iterable, Sequence

from django.conf import settings

from reviews.accounts.models import User
from reviews.audit.models import Event
from reviews.core.lock import assert_locked
from reviews.core.text import one_line
from reviews.intake.models import OutgoingServer
from reviews.invoices.models import Invoice
from reviews.invoices.selectors import invoice_summary
from reviews.notifications.models import Delivery, Notice, Webhook
from reviews.notifications.rules.webhook_signatures import payload

_LONG_NUMBER = re.compile(r"\d(?:[ -]?\d){5,}")


def notify(
    event: Event, people: Iterable[User], *, text: str, path: str, detail: str = "", is_routine: bool = False
) -> None:
    """Give each person a notice, and a mail if they can get one. Nobody is told of their own act.

    What `is_routine` is not mailed to those who take the daily digest.
    """
    assert_locked()
    people = {person.pk: person for person in people if person.pk != event.actor_id}.values()
    Notice.objects.bulk_create(Notice(user=person, event=event, text=text, path=path) for person in people)
    readers = [person for person in people if not (is_routine and person.daily_digest)]
    queue_email(
        event, readers, subject=text, body="\n\n".join(filter(None, [text, detail, settings.SITE_URL + path]))
    )


def queue_email(event: Event, people: Iterable[User], *, subject: str, body: str) -> None:
    assert_locked()
    addresses = {person.email for person in people if person.email}
    if not addresses or not OutgoingServer.load().is_usable:
        return
    subject = one_line(subject, 200)
    Delivery.objects.bulk_create(
        Delivery(event=event, channel=Delivery.Channel.MAIL, recipient=address, subject=subject, body=body)
        for address in sorted(addresses)
    )


def queue_webhooks(arrivals: Sequence[tuple[Event, Invoice]]) -> None:
    """Queue changes of state for the webhooks that want them."""
    assert_locked()
    webhooks = list(Webhook.objects.order_by().values_list("pk", "states")) if arrivals else []
    Delivery.objects.bulk_create(
        _announcement(event, invoice, pk)
        for event, invoice in arrivals
        for pk, states in webhooks
        if event.to_state in states
    )


def _announcement(event: Event, invoice: Invoice, webhook_id: int) -> Delivery:
    brief, kind = invoice_summary(invoice), f"invoice.{event.to_state}"
    if brief["message"]:  # It can be a person's note, and that can quote an account.
        brief["message"] = _LONG_NUMBER.sub("…", brief["message"])
    data = {
        "event": event.number,
        "action": event.action,
        "from_state": event.from_state or None,
        "to_state": event.to_state,
        "invoice": brief,
    }
    if invoice.round:  # Or a receiver would take the total for what is to be transferred.
        snapshot = invoice.round.snapshot
        method = snapshot.payment_method or invoice.method_to_pay
        data["payment"] = {"amount": str(snapshot.amount_to_settle), "method": method}
    return Delivery(
        event=event,
        channel=Delivery.Channel.WEBHOOK,
        recipient=str(webhook_id),
        webhook_id=webhook_id,
        subject=kind,
        body=payload(kind, event.at, data),
    )
