"""Appending to the audit trail."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import models
from django.utils import timezone

from reviews.models import ApiToken, AuditHead, Event, Invoice, User
from reviews.models.fields import SecretField
from reviews.rules import chain
from reviews.rules.canonical import canonical_text, digest
from reviews.rules.details import Changes
from reviews.workflow.lock import assert_locked

_SECRET = "(hidden)"
_token: ContextVar[ApiToken | None] = ContextVar("api_token", default=None)


@contextmanager
def through(token: ApiToken) -> Iterator[None]:
    """Whatever its owner does meanwhile is recorded as done through this token."""
    before = _token.set(token)
    try:
        yield
    finally:
        _token.reset(before)


def record(
    action: str,
    *,
    actor: User | None,
    invoice: Invoice | None = None,
    subject: models.Model | None = None,
    states: tuple[str, str] = ("", ""),
    note: str = "",
    changes: Changes | None = None,
    data: Mapping[str, object] | None = None,
) -> Event:
    """Add one event. An `actor` of None is InvoiceFlow itself."""
    assert_locked()
    if (token := _token.get()) and token.owner == actor:
        data = {**(data or {}), "api_token": {"id": token.pk, "name": token.name}}
    head = AuditHead.objects.get()
    event = Event(
        number=head.number + 1,
        at=timezone.now(),
        actor=actor,
        action=action,
        invoice=invoice,
        subject=Event.subject_for(subject) if subject else "",
        from_state=states[0],
        to_state=states[1],
    )
    event.text = canonical_text(
        {
            **event.columns(),
            "format": chain.FORMAT,
            "actor": actor.username if actor else None,
            "subject_name": str(subject or ""),
            "note": note,
            "changes": changes or {},
            "data": dict(data or {}),
        }
    )
    event.hash = chain.next_hash(head.hash, digest(event.text))
    event.save(force_insert=True)
    AuditHead.objects.update(number=event.number, hash=event.hash)
    return event


def save_and_record(instance: models.Model, values: Mapping[str, object], *, actor: User | None) -> Changes:
    """Set the values on a row, new or freshly read, and record what changed. Secrets are not shown."""
    is_new = instance._state.adding
    changes: Changes = {}
    for name, new in values.items():
        old = None if is_new else getattr(instance, name)
        setattr(instance, name, new)
        is_secret = name == "password" or isinstance(instance._meta.get_field(name), SecretField)
        if old != new and (new or not is_new):
            changes[name] = (None, _SECRET) if is_secret else (old, new)
    instance.save()
    if changes:
        action = f"{'add' if is_new else 'change'}_{instance._meta.model_name}"
        record(action, actor=actor, subject=instance, changes=changes)
    return changes
