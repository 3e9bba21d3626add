"""Queues a webhook delivery when an invoice changes state."""

import re
from collections.abc import Sequence

from reviews.audit.models import Event
from reviews.core.lock import assert_locked
from reviews.invoices.models import Invoice
from reviews.invoices.selectors import invoice_summary
from reviews.notifications.models import Delivery, Webhook
from reviews.notifications.rules.webhook_signatures import payload

_LONG_NUMBER = re.compile(r"\d(?:[ -]?\d){5,}")


def queue_webhooks(changes: Sequence[tuple[Event, Invoice]], **signal: object) -> None:
    """Queue changes of state for the webhooks that want them."""
    assert_locked()
    webhooks = list(Webhook.objects.order_by().values_list("pk", "states"))
    Delivery.objects.bulk_create(
        _build_delivery(event, invoice, pk)
        for event, invoice in changes
        for pk, states in webhooks
        if event.to_state in states
    )


def _build_delivery(event: Event, invoice: Invoice, webhook_id: int) -> Delivery:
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
