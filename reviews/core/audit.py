"""Append events to the audit trail."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from django.db import models
from django.utils import timezone

from reviews.accounts.models import ApiToken, User
from reviews.audit.models import AuditHead, Event
from reviews.core import chain
from reviews.core.canonical import canonical_text, digest
from reviews.core.lock import assert_locked
from reviews.invoices.fields import Changes
from reviews.invoices.models import Invoice
from reviews.models.fields import SecretField, secret_or_none

_HIDDEN = "(hidden)"
_token: ContextVar[ApiToken | None] = ContextVar("api_token", default=None)


@dataclass(frozen=True, slots=True)
class PendingEvent:
    """An audit event that has no number or hash yet."""

    action: str
    actor: User | None
    invoice: Invoice | None = None
    subject: models.Model | None = None
    states: tuple[str, str] = ("", "")
    note: str = ""
    changes: Changes = field(default_factory=dict)
    data: Mapping[str, object] = field(default_factory=dict)


@contextmanager
def using_token(token: ApiToken) -> Iterator[None]:
    """Inside the block, the owner's events name this API token."""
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
    return append([PendingEvent(action, actor, invoice, subject, states, note, changes or {}, data or {})])[0]


def append(entries: Iterable[PendingEvent]) -> list[Event]:
    """Add the events in order, with the same number of queries as for one."""
    assert_locked()
    head, events = AuditHead.objects.get(), []
    for entry in entries:
        event = _build_event(entry, number=head.number + 1)
        event.hash = chain.next_hash(head.hash, digest(event.text))
        head.number, head.hash = event.number, event.hash
        events.append(event)
    Event.objects.bulk_create(events)
    AuditHead.objects.update(number=head.number, hash=head.hash)
    return events


def save_and_record(instance: models.Model, values: Mapping[str, object], *, actor: User | None) -> Changes:
    """Set the values on a new or freshly loaded row, save it, and record what changed."""
    entry = set_values(instance, values, actor=actor)
    instance.save()
    if entry.changes:
        append([entry])
    return entry.changes


def set_values(instance: models.Model, values: Mapping[str, object], *, actor: User | None) -> PendingEvent:
    """Set the values and describe the changes, with secrets hidden. The caller saves and appends."""
    is_new = instance._state.adding
    changes: Changes = {}
    for name, new in values.items():
        is_secret = name == "password" or isinstance(instance._meta.get_field(name), SecretField)
        read = secret_or_none if is_secret else getattr
        old = None if is_new else read(instance, name)
        setattr(instance, name, new)
        if old != new and not (is_new and new == ""):
            changes[name] = (None, _HIDDEN) if is_secret else (old, new)
    action = f"{'add' if is_new else 'change'}_{instance._meta.model_name}"
    return PendingEvent(action, actor, subject=instance, changes=changes)


def _build_event(entry: PendingEvent, *, number: int) -> Event:
    data = dict(entry.data)
    if (token := _token.get()) and token.owner == entry.actor:
        data["api_token"] = {"id": token.pk, "name": token.name}
    event = Event(
        number=number,
        at=timezone.now(),
        actor=entry.actor,
        action=entry.action,
        invoice=entry.invoice,
        subject=Event.subject_for(entry.subject) if entry.subject else "",
        from_state=entry.states[0],
        to_state=entry.states[1],
    )
    event.text = canonical_text(
        {
            **event.columns(),
            "format": chain.FORMAT,
            "actor": entry.actor.username if entry.actor else None,
            "subject_name": str(entry.subject or ""),
            "note": entry.note,
            "changes": entry.changes,
            "data": data,
        }
    )
    return event
