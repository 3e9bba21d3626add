"""Add, change, test, pause and remove webhooks, and resend their deliveries."""

import uuid
from collections.abc import Collection
from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.utils import timezone

from reviews.accounts.models import Role, User
from reviews.core import audit
from reviews.core.errors import RefusedError, StaleError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.invoices.models import State
from reviews.models.fields import secret_or_none
from reviews.notifications.models import Delivery, Webhook
from reviews.notifications.rules import webhook_addresses
from reviews.notifications.rules.webhook_signatures import encode_payload, new_secret
from reviews.notifications.services.webhook_posts import post

MAX_WEBHOOKS = 10  # Each adds a row to every change of state.
SECRET_OVERLAP = timedelta(hours=24)


def save(
    *,
    name: str,
    url: str,
    states: Collection[str],
    deduplicates: bool,
    actor: User,
    webhook_id: int | None = None,
) -> Webhook:
    require_role(actor, Role.ADMIN)
    if error := webhook_addresses.url_error(url, allow_private=settings.WEBHOOK_PRIVATE_ADDRESSES):
        raise RefusedError(error)
    if not states or not set(states) <= set(State.values):
        raise RefusedError("Choose at least one status.")
    with write_lock():
        webhook = _get_webhook(webhook_id) if webhook_id else Webhook(secret=new_secret())
        others = Webhook.objects.exclude(pk=webhook_id or 0)
        if others.filter(name=name).exists():
            raise RefusedError(f"There is already a webhook named {name}.")
        if others.count() >= MAX_WEBHOOKS:
            raise RefusedError(f"There can be at most {MAX_WEBHOOKS} webhooks.")
        webhook.failures, webhook.ready_at = 0, timezone.now()
        values = {
            "name": name,
            "url": url,
            "host": urlsplit(url).netloc,
            "states": [state for state in State.values if state in states],
            "deduplicates": deduplicates,
        }
        audit.save_and_record(webhook, values, actor=actor)
    return webhook


def rotate_secret(*, webhook_id: int, keep_old: bool, actor: User) -> Webhook:
    """With `keep_old`, both secrets sign for a day, so that the receiver can change over without a gap."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        webhook = _get_webhook(webhook_id)
        previous = secret_or_none(webhook, "secret") if keep_old else None
        webhook.old_secret, webhook.secret = previous or "", new_secret()
        webhook.old_secret_until = timezone.now() + SECRET_OVERLAP
        webhook.save()
        audit.record("rotate_webhook_secret", actor=actor, subject=webhook, data={"keep_old": keep_old})
    return webhook


def set_paused(*, webhook_id: int, is_paused: bool, actor: User) -> None:
    """Deliveries are still queued while the webhook is paused."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        webhook = _get_webhook(webhook_id)
        webhook.ready_at = timezone.now()
        audit.save_and_record(webhook, {"is_paused": is_paused}, actor=actor)


def remove(*, webhook_id: int, actor: User) -> None:
    require_role(actor, Role.ADMIN)
    with write_lock():
        webhook = _get_webhook(webhook_id)
        audit.record("remove_webhook", actor=actor, subject=webhook, changes={"host": (webhook.host, None)})
        webhook.delete()


def send_test(*, webhook_id: int, actor: User) -> None:
    """Sent at once, so that the admin sees the answer. A successful test resets the backoff."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        webhook = _get_webhook(webhook_id)
        event = audit.record("test_webhook", actor=actor, subject=webhook)
    body = encode_payload("webhook.test", event.at, {"event": event.number})
    if error := post(webhook, key=uuid.uuid4().hex, body=body).error:
        raise RefusedError(error)
    _reset_backoff(webhook_id)


def send_again(*, webhook_id: int, actor: User, delivery_id: int | None = None) -> None:
    """Requeue one delivery, or else all failed ones. Each keeps its webhook-id."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        webhook = _get_webhook(webhook_id)
        if delivery_id:
            chosen = webhook.deliveries.filter(pk=delivery_id, status__in=Delivery.NEEDS_RESEND)
        else:
            chosen = webhook.deliveries.filter(status=Delivery.Status.FAILED)
        if not (count := chosen.update(status=Delivery.Status.PENDING, attempts=0, due_at=timezone.now())):
            raise StaleError("That delivery has already been sent or queued.")
        data = {"delivery": delivery_id, "deliveries": count}
        audit.record("send_webhook_again", actor=actor, subject=webhook, data=data)
        _reset_backoff(webhook_id)


def _get_webhook(webhook_id: int) -> Webhook:
    if webhook := Webhook.objects.filter(pk=webhook_id).first():
        return webhook
    raise StaleError("That webhook has been removed.")


def _reset_backoff(webhook_id: int) -> None:
    Webhook.objects.filter(pk=webhook_id).update(failures=0, ready_at=timezone.now())
