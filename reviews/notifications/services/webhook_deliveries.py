"""Send queued webhook deliveries one at a time, so that they never occupy more than one worker."""

import time
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from reviews.core.lock import write_lock
from reviews.core.retry import backoff
from reviews.invoices.services import leases
from reviews.notifications.models import Delivery, Webhook
from reviews.notifications.services.webhook_posts import PostResult, post

Status = Delivery.Status
MAX_ATTEMPTS = 8
BATCH_SECONDS = 5  # After this long, the worker returns to its other tasks.
_SEND_TIMEOUT = timedelta(minutes=1)
_MAX_BACKOFF_STEPS = 5
_INTERRUPTED = PostResult(Status.UNKNOWN, "The worker stopped while it was sending.", is_temporary=True)


def send_due() -> None:
    for interrupted in _in_progress().filter(due_at__lte=timezone.now()).select_related("webhook"):
        _record_result(interrupted, _INTERRUPTED)
    deadline = time.monotonic() + BATCH_SECONDS
    while time.monotonic() < deadline and not leases.stopping.is_set() and (delivery := _claim_next()):
        assert delivery.webhook is not None
        _record_result(delivery, post(delivery.webhook, key=delivery.key, body=delivery.body))


def _in_progress() -> QuerySet[Delivery]:
    return Delivery.objects.filter(channel=Delivery.Channel.WEBHOOK, status=Status.SENDING)


def _next_delivery() -> Delivery | None:
    """Receivers take turns, and each gets its oldest delivery first."""
    now = timezone.now()
    due = Delivery.objects.filter(status=Status.PENDING, due_at__lte=now)
    ready = Webhook.objects.filter(
        Exists(due.filter(webhook=OuterRef("pk"))), is_paused=False, ready_at__lte=now
    )
    webhook_id = ready.order_by("ready_at").values_list("pk", flat=True).first()
    if webhook_id is None or _in_progress().exists():
        return None
    return due.filter(webhook=webhook_id).select_related("event", "webhook").order_by("pk").first()


def _claim_next() -> Delivery | None:
    if _next_delivery() is None:  # An idle installation takes no lock.
        return None
    with write_lock():
        if delivery := _next_delivery():
            delivery.status, delivery.due_at = Status.SENDING, timezone.now() + _SEND_TIMEOUT
            delivery.attempts += 1
            delivery.save(update_fields=["status", "due_at", "attempts"])
    return delivery


def _record_result(delivery: Delivery, result: PostResult) -> None:
    """When a receiver is down, all of its deliveries wait for the backoff."""
    assert delivery.webhook is not None
    now, webhook = timezone.now(), Webhook.objects.filter(pk=delivery.webhook.pk)
    with write_lock():
        may_repeat = delivery.attempts < MAX_ATTEMPTS and webhook.filter(deduplicates=True).exists()
        repeats = result.is_temporary and may_repeat
        status, wait = (
            (Status.PENDING, backoff(delivery.attempts)) if repeats else (result.status, timedelta())
        )
        still_claimed = _in_progress().filter(pk=delivery.pk, due_at=delivery.due_at)
        if not still_claimed.update(status=status, last_error=result.error, due_at=now + wait):
            return
        if result.is_temporary:
            delay = backoff(min(delivery.webhook.failures + 2, _MAX_BACKOFF_STEPS))
            webhook.update(failures=F("failures") + 1, ready_at=now + delay)
        else:
            webhook.update(failures=0, ready_at=now)
