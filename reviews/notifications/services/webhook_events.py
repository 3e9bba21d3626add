"""Queues a webhook delivery when an invoice changes state."""

import re
from collections.abc import Sequence

from reviews.audit.models import Event
from reviews.core.lock import assert_locked
from reviews.invoices.models import Invoice
from reviews.invoices.selectors import invoice_summary
from reviews.notifications.models import Delivery, Webhook
from reviews.notifications.rules.webhook_signatures import encode_payload

_LONG_NUMBER = re.compile(r"\d(?:[ -]?\d){5,}")


def queue_webhooks(changes: Sequence[tuple[Event, Invoice]], **signal: object) -> None:
    assert_locked()
    webhooks = list(Webhook.objects.order_by().values_list("pk", "states"))
    Delivery.objects.bulk_create(
        _build_delivery(event, invoice, pk)
        for event, invoice in changes
        for pk, states in webhooks
        if event.to_state in states
    )


def _build_delivery(event: Event, invoice: Invoice, webhook_id: int) -> Delivery:
    summary, kind = invoice_summary(invoice), f"invoice.{event.to_state}"
    if summary["message"]:  # A user's note may quote a bank account.
        summary["message"] = _LONG_NUMBER.sub("…", summary["message"])
    data = {
        "event": event.number,
        "action": event.action,
        "from_state": event.from_state or None,
        "to_state": event.to_state,
        "invoice": summary,
    }
    if invoice.round:  # Otherwise a receiver might mistake the total for the amount to pay.
        snapshot = invoice.round.snapshot
        method = snapshot.payment_method or invoice.method_to_pay
        data["payment"] = {"amount": str(snapshot.amount_to_settle), "method": method}
    return Delivery(
        event=event,
        channel=Delivery.Channel.WEBHOOK,
        recipient=str(webhook_id),
        webhook_id=webhook_id,
        subject=kind,
        body=encode_payload(kind, event.at, data),
    )
