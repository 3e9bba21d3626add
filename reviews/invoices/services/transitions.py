"""All invoice state changes go through this module."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cache
from typing import Any

from django.dispatch import Signal
from django.utils import timezone
from django_fsm import Transition

from reviews.accounts.models import User
from reviews.approvals.models import ApprovalRound
from reviews.audit.models import Event
from reviews.core import audit
from reviews.core.errors import NotPermittedError, RefusedError, StaleError
from reviews.core.lock import assert_locked
from reviews.invoices.fields import Changes
from reviews.invoices.models import PAYABLE, WORKFLOW_VERSION, WORKING, Invoice, State, Stay
from reviews.invoices.services.enqueue import queue_job
from reviews.notifications.models import Notice
from reviews.processing.models import Job, Stage
from reviews.processing.rules.deadlines import Lateness

STAGE_FOR_STATE: dict[str, Stage] = {State.RECEIVED: Stage.READ, State.EXTRACTED: Stage.SCREEN}

# Sent once for each batch, in its transaction. `changes` holds an (event, invoice) pair for each new state.
state_changed = Signal()

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Move:
    invoice: Invoice
    transition: Callable[..., None]
    arguments: tuple[object, ...] = ()
    note: str = ""
    changes: Changes = field(default_factory=dict)
    data: Mapping[str, object] = field(default_factory=dict)


@cache
def all_transitions() -> tuple[Transition, ...]:
    state: Any = Invoice._meta.get_field("state")
    return tuple(state.get_all_transitions(Invoice))


def save_new_invoice(invoice: Invoice, *, actor: User | None, data: Mapping[str, object]) -> Event:
    """Save a new invoice as received, and queue it for reading. The caller holds the write lock."""
    assert_locked()
    invoice.save(force_insert=True)
    queue_job(invoice.pk, Stage.READ)
    return _record_and_signal([_pending_event("receive", invoice, "", actor, data)])[0]


def require_allowed(invoice: Invoice, action: str, *, actor: User | None) -> None:
    """Refuse unless this actor may make the named transition now."""
    named = [transition for transition in all_transitions() if transition.name == action]
    possible = [transition for transition in named if transition.source == invoice.state]
    verb = action.replace("_", " ")
    if not any(transition.has_perm(invoice, actor) for transition in possible or named):  # type: ignore[arg-type]
        raise NotPermittedError(f"Your role does not let you {verb} this invoice.")
    if not possible:
        raise StaleError(f"That cannot be done: the invoice is now “{invoice.status_label}”.")
    for condition in possible[0].conditions:
        if not condition(invoice):
            raise RefusedError(condition.__doc__)


def is_allowed(invoice: Invoice, action: str, *, actor: User | None) -> bool:
    try:
        require_allowed(invoice, action, actor=actor)
    except RefusedError:
        return False
    return True


def move(
    invoice: Invoice,
    transition: Callable[..., None],
    *arguments: object,
    actor: User | None,
    note: str = "",
    changes: Changes | None = None,
    data: Mapping[str, object] | None = None,
) -> Event:
    """Check the actor, make the transition, save and record it. The caller holds the write lock.

    `transition` is one of the invoice's own, as in `move(invoice, invoice.submit, actor=user)`.
    """
    return move_all([Move(invoice, transition, arguments, note, changes or {}, data or {})], actor=actor)[0]


def move_all(moves: Sequence[Move], *, actor: User | None) -> list[Event]:
    """Like `move`, but with one query for each invoice and only a few for the whole batch."""
    assert_locked()
    pending, stays = [], []
    for each in moves:
        invoice, action, source, data = each.invoice, each.transition.__name__, each.invoice.state, each.data
        require_allowed(invoice, action, actor=actor)
        each.transition(*each.arguments)
        invoice.revision += 1
        invoice.workflow_version = WORKFLOW_VERSION
        if invoice.state != source:
            stays.append(_leave_state(invoice, source))
            _update_job(invoice, source)
            if invoice.failure_reason:
                data = {"reason": invoice.failure_reason, "duplicate_of": invoice.duplicate_of_id, **data}
        invoice.save()
        event = _pending_event(action, invoice, source, actor, data)
        pending.append(replace(event, note=each.note, changes=each.changes))
    Stay.objects.bulk_create(stays)
    _dismiss_notices([stay.invoice for stay in stays if stay.state not in WORKING])
    return _record_and_signal(pending)


def _leave_state(invoice: Invoice, source: str) -> Stay:
    """Reset whatever belonged to the old state, and measure the time spent in it."""
    now = timezone.now()
    spent = (now - invoice.state_since) // timedelta(milliseconds=1)
    invoice.state_since = invoice.clock_started_at = now
    invoice.lateness = Lateness.ON_TIME
    if invoice.held_at:  # A hold survives every transition, and pauses the new state's clock too.
        invoice.held_at = now
    if source == State.AWAITING_APPROVAL:
        ApprovalRound.objects.filter(invoice=invoice, closed_at=None).update(closed_at=now)
    if invoice.state not in PAYABLE:
        invoice.round = None
    return Stay(invoice=invoice, state=source, ended_at=now, milliseconds=spent)


def _dismiss_notices(invoices: list[Invoice]) -> None:
    """Notices that asked for action are now out of date. Comments and ledger notices are not."""
    if invoices:
        unseen = Notice.objects.filter(event__invoice__in=invoices, seen=False)
        unseen.exclude(event__action__in=["comment", "ledger_differs"]).update(seen=True)


def _update_job(invoice: Invoice, source: str) -> None:
    """A job lasts from reading to the end of screening, so the worker keeps it between the two."""
    if source in WORKING and invoice.state not in WORKING:
        Job.objects.filter(invoice=invoice).delete()
    elif source not in WORKING and invoice.state in WORKING:
        queue_job(invoice.pk, STAGE_FOR_STATE[invoice.state])


def _pending_event(
    action: str, invoice: Invoice, source: str, actor: User | None, data: Mapping[str, object]
) -> audit.PendingEvent:
    fields = {"invoice_id": invoice.pk, "action": action, "from_state": source, "to_state": invoice.state}
    logger.info("invoice %s: %s, %s -> %s", invoice.pk, action, source or "new", invoice.state, extra=fields)
    data = {**data, "workflow_version": invoice.workflow_version}
    return audit.PendingEvent(action, actor, invoice, states=(source, invoice.state), data=data)


def _record_and_signal(pending: list[audit.PendingEvent]) -> list[Event]:
    events = audit.append(pending)
    changes = [
        (event, event.invoice) for event in events if event.invoice and event.from_state != event.to_state
    ]
    if changes:
        state_changed.send(Invoice, changes=changes)
    return events
