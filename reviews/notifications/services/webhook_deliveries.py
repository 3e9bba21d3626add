"""Emptying the outbox of webhooks: one at a time, so that they never hold more than one worker."""

import time
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from reviews.core.lock import write_lock
from reviews.core.retry import backoff
from reviews.invoices.services import leases
from reviews.notifications.models import Delivery, Webhook
from reviews.notifications.services.webhook_posts import Outcome, post

Status = Delivery.Status
MAX_ATTEMPTS = 8
TURN_SECONDS = 5  # Then the worker goes back to its queue.
_SEND_TIME = timedelta(minutes=1)
_LONGEST_REST = 5  # In steps of the backoff.
_LOST = Outcome(Status.UNKNOWN, "The worker stopped while it was sending.", is_passing=True)


def send_due() -> None:
    for lost in _sending().filter(due_at__lte=timezone.now()).select_related("webhook"):
        _finish(lost, _LOST)
    turn_ends = time.monotonic() + TURN_SECONDS
    while time.monotonic() < turn_ends and not leases.stopping.is_set() and (delivery := _claim()):
        assert delivery.webhook is not None
        _finish(delivery, post(delivery.webhook, key=delivery.key, body=delivery.body))


def _sending() -> QuerySet[Delivery]:
    return Delivery.objects.filter(channel=Delivery.Channel.WEBHOOK, status=Status.SENDING)


def _next() -> Delivery | None:
    """Receivers take turns, and each gets its oldest first."""
    now = timezone.now()
    due = Delivery.objects.filter(status=Status.PENDING, due_at__lte=now)
    ready = Webhook.objects.filter(
        Exists(due.filter(webhook=OuterRef("pk"))), is_paused=False, ready_at__lte=now
    )
    webhook_id = ready.order_by("ready_at").values_list("pk", flat=True).first()
    if webhook_id is None or _sending().exists():
        return None
    return due.filter(webhook=webhook_id).select_related("event", "webhook").order_by("pk").first()


def _claim() -> Delivery | None:
    if _next() is None:  # An idle installation takes no lock.
        return None
    with write_lock():
        if delivery := _next():
            delivery.status, delivery.due_at = Status.SENDING, timezone.now() + _SEND_TIME
            delivery.attempts += 1
            delivery.save(update_fields=["status", "due_at", "attempts"])
    return delivery


def _finish(delivery: Delivery, outcome: Outcome) -> None:
    """A receiver that is down gets a rest, while its other deliveries wait untried."""
    assert delivery.webhook is not None
    now, webhook = timezone.now(), Webhook.objects.filter(pk=delivery.webhook.pk)
    with write_lock():
        may_repeat = delivery.attempts < MAX_ATTEMPTS and webhook.filter(deduplicates=True).exists()
        repeats = outcome.is_passing and may_repeat
        status, wait = (
            (Status.PENDING, backoff(delivery.attempts)) if repeats else (outcome.status, timedelta())
        )
        still_ours = _sending().filter(pk=delivery.pk, due_at=delivery.due_at)
        if not still_ours.update(status=status, last_error=outcome.error, due_at=now + wait):
            return
        if outcome.is_passing:
            rest = backoff(min(delivery.webhook.failures + 2, _LONGEST_REST))
            webhook.update(failures=F("failures") + 1, ready_at=now + rest)
        else:
            webhook.update(failures=0, ready_at=now)
