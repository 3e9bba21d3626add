"""The one door: every change of an invoice's state goes through `enter` or `move`."""

import logging
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django_fsm import Transition

from reviews.models import ApprovalRound, Event, Invoice, Job, Notice, Stage, State, Stay, User
from reviews.models.states import PAYABLE, WORKFLOW_VERSION
from reviews.rules.deadlines import Lateness
from reviews.rules.details import Changes
from reviews.workflow import audit
from reviews.workflow.errors import NotPermittedError, RefusedError, StaleError
from reviews.workflow.lock import assert_locked
from reviews.workflow.waking import wake

STAGES: dict[str, Stage] = {State.RECEIVED: Stage.READ, State.EXTRACTED: Stage.SCREEN}

logger = logging.getLogger(__name__)


def all_transitions() -> list[Transition]:
    field: Any = Invoice._meta.get_field("state")
    return list(field.get_all_transitions(Invoice))


def enter(invoice: Invoice, *, actor: User | None, data: Mapping[str, object]) -> Event:
    """Save a new invoice in its first state."""
    assert_locked()
    invoice.save(force_insert=True)
    _queue_work(invoice)
    return _record("receive", invoice, "", actor=actor, data=data)


def check(invoice: Invoice, action: str, *, actor: User | None) -> None:
    """Refuse unless this actor may make the named transition now."""
    named = [transition for transition in all_transitions() if transition.name == action]
    possible = [transition for transition in named if transition.source == invoice.state]
    verb = action.replace("_", " ")
    if not any(transition.has_perm(invoice, actor) for transition in possible or named):  # type: ignore[arg-type]
        raise NotPermittedError(f"Your role does not let you {verb} this invoice.")
    if not possible:
        raise StaleError(f"That cannot be done: the invoice is now “{State(invoice.state).label}”.")
    for condition in possible[0].conditions:
        if not condition(invoice):
            raise RefusedError(condition.__doc__)


def allows(invoice: Invoice, action: str, *, actor: User | None) -> bool:
    try:
        check(invoice, action, actor=actor)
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
    assert_locked()
    action, source = transition.__name__, invoice.state
    check(invoice, action, actor=actor)
    transition(*arguments)
    invoice.revision += 1
    invoice.workflow_version = WORKFLOW_VERSION
    if invoice.state != source:
        _leave(invoice, source)
        _queue_work(invoice)
    invoice.save()
    if invoice.failure_reason and invoice.state != source:
        data = {"reason": invoice.failure_reason, "duplicate_of": invoice.duplicate_of_id, **(data or {})}
    return _record(action, invoice, source, actor=actor, note=note, changes=changes, data=data or {})


def _leave(invoice: Invoice, source: str) -> None:
    """End everything that belonged to the state which the invoice has just left."""
    now = timezone.now()
    spent = (now - invoice.state_since) // timedelta(milliseconds=1)
    Stay.objects.create(invoice=invoice, state=source, ended_at=now, milliseconds=spent)
    invoice.state_since = invoice.clock_started_at = now
    invoice.lateness = Lateness.ON_TIME
    if invoice.state == State.FAILED:
        invoice.held_at, invoice.hold_until, invoice.hold_reason = None, None, ""
    elif invoice.held_at:  # Sending it back does not end a hold, which now pauses the new clock.
        invoice.held_at = now
    if source in STAGES:
        Job.objects.filter(invoice=invoice).delete()
    else:  # Whatever people were asked to do has been done; what they were told in a comment still stands.
        Notice.objects.filter(event__invoice=invoice, seen=False).exclude(event__action="comment").update(
            seen=True
        )
    if source == State.AWAITING_APPROVAL:
        ApprovalRound.objects.filter(invoice=invoice, closed_at=None).update(closed_at=now)
    if invoice.state not in PAYABLE:
        invoice.round = None


def _queue_work(invoice: Invoice) -> None:
    if stage := STAGES.get(invoice.state):
        Job.objects.create(invoice=invoice, stage=stage)
        wake(stage, invoice.pk)


def _record(action: str, invoice: Invoice, source: str, *, data: Mapping[str, object], **event: Any) -> Event:
    fields = {"invoice_id": invoice.pk, "action": action, "from_state": source, "to_state": invoice.state}
    logger.info("invoice %s: %s, %s -> %s", invoice.pk, action, source or "new", invoice.state, extra=fields)
    data = {**data, "workflow_version": invoice.workflow_version}
    return audit.record(action, invoice=invoice, states=(source, invoice.state), data=data, **event)
