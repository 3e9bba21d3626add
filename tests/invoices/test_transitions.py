"""Every transition, from every state, by every role, against a table that is written here."""

from contextlib import suppress

import pytest
from django.db import IntegrityError, transaction

from reviews.accounts.models import Role
from reviews.approvals.services import approvals, return_to_review
from reviews.audit.models import Event
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.lock import locked_invoice
from reviews.invoices.models import Invoice, Reason, State
from reviews.invoices.services import transitions
from reviews.payments.services import payments
from reviews.processing.models import Stage
from reviews.processing.services import failures
from reviews.reviewing.services import review
from tests.support.invoices import actions, correct, export, fresh, invoice_in, settle, submit
from tests.support.people import make_user, the

STOPPABLE = ["received", "extracted", "needs_review", "awaiting_approval", "payment_ready"]
ALLOWED = {
    ("received", "read"): ("extracted", "system"),
    ("extracted", "request_review"): ("needs_review", "system"),
    ("extracted", "request_approval"): ("awaiting_approval", "system"),
    ("needs_review", "correct"): ("needs_review", "reviewer"),
    ("needs_review", "submit"): ("awaiting_approval", "reviewer"),
    ("needs_review", "reject"): ("failed", "reviewer"),
    ("awaiting_approval", "approve"): ("payment_ready", "manager"),
    ("awaiting_approval", "reject"): ("failed", "manager"),
    ("awaiting_approval", "send_back"): ("needs_review", "manager system"),
    ("payment_ready", "send_back"): ("needs_review", "manager payer system"),
    ("payment_ready", "export"): ("exported", "payer"),
    ("payment_ready", "settle"): ("paid", "payer"),
    ("exported", "settle"): ("paid", "payer"),
    ("exported", "reverse_payment"): ("needs_review", "payer"),
    ("paid", "reverse_payment"): ("needs_review", "payer"),
    **{(state, "fail"): ("failed", "system") for state in STOPPABLE},
    **{(state, "cancel"): ("failed", "reviewer admin") for state in STOPPABLE},
    ("failed", "retry_reading"): ("received", "admin system"),
    ("failed", "retry_screening"): ("extracted", "admin system"),
    ("failed", "reopen"): ("needs_review", "admin system"),
    ("failed", "close"): ("failed", "admin system"),
    ("extracted", "set_aside"): ("failed", "system"),
    **{
        (s, "set_aside"): ("failed", "reviewer admin")
        for s in ("needs_review", "awaiting_approval", "failed")
    },
    ("failed", "restore"): ("needs_review", "reviewer admin"),
}
ARGUMENTS = {
    "set_aside": ("ignored", "Why", None),
    "fail": (Reason.UNREADABLE, "Why"),
    "reject": (Reason.REJECTED, "Why"),
    "cancel": ("Why",),
}
FAILED_IN = {"retry_reading": "received", "retry_screening": "extracted"}


@pytest.fixture
def people(db):
    return {
        **{role.value: the(role) for role in Role},
        "superuser": make_user("root", is_superuser=True, is_staff=True),
        "inactive": make_user("gone", *Role, is_active=False),
    }


def outcome(invoice, act):
    """The state that the act leads to, which is then undone; None if it is refused and moves nothing."""
    moves = Event.objects.exclude(to_state="")
    before = moves.count()
    with transaction.atomic():
        try:
            act()
        except RefusedError:
            assert (fresh(invoice).revision, moves.count()) == (invoice.revision, before)
            return None
        state = fresh(invoice).state
        assert moves.last().to_state == state
        transaction.set_rollback(True)
    return state


def test_the_code_has_no_transition_beyond_the_table():
    declared = {(t.source, t.name): t.target for t in transitions.all_transitions()}
    assert declared == {key: target for key, (target, _) in ALLOWED.items()}


@pytest.mark.parametrize("state", State.values)
def test_transitions_admit_only_the_listed_actions_and_roles(state, people):
    invoice, round_ = invoice_in(state), invoice_in("awaiting_approval").round
    Invoice.objects.filter(round=round_).update(state="needs_review", round=None)

    def move(action, actor):
        with locked_invoice(invoice.pk) as locked:
            locked.round = locked.round or round_  # The constraints want these of a payable invoice.
            locked.supplier_id = round_.snapshot.supplier_id
            locked.failed_in = FAILED_IN.get(action, "")
            transitions.move(locked, getattr(locked, action), *ARGUMENTS.get(action, ()), actor=actor)

    for action in sorted({action for _, action in ALLOWED}):
        target, admitted = ALLOWED.get((state, action), (None, ""))
        for name, actor in {**people, "system": None}.items():
            reached = outcome(invoice, lambda: move(action, actor))  # noqa: B023 - called at once.
            assert reached == (target if name in admitted.split() else None), (action, name)


def requests(invoice, actor):
    """Each service that moves an invoice, with all that it asks for."""
    it, noted = {"invoice_id": invoice.pk, "actor": actor}, {"note": "A reason."}
    current = {**it, "revision": invoice.revision, **noted}
    seen = approvals.SeenRound(invoice.pk, 1, invoice.round.digest if invoice.round else "")
    verdicts = {
        f"decide {verdict}": lambda v=verdict: approvals.decide(seen=seen, verdict=v, actor=actor, **noted)
        for verdict in approvals.Verdict
    }
    return verdicts | {
        "correct": lambda: correct(invoice, po_number="PO-1", actor=actor),
        "submit": lambda: submit(invoice, actor=actor),
        "reject": lambda: review.reject(**current),
        "withdraw approval": lambda: return_to_review.send_back_approved(**current),
        "export": lambda: export(invoice, actor=actor),
        "settle": lambda: settle(invoice, actor=actor),
        "reverse": lambda: payments.reverse_payment(**current),
        "cancel": lambda: failures.cancel(**it, **noted),
        "retry": lambda: failures.retry(**it),
        "reopen": lambda: failures.reopen(**it, **noted),
        "close": lambda: failures.close(**it),
    }


CANCEL = {"cancel": "reviewer admin"}
SERVED = {
    "received": CANCEL,
    "extracted": CANCEL,
    "needs_review": {"correct": "reviewer", "submit": "reviewer", "reject": "reviewer", **CANCEL},
    "awaiting_approval": {f"decide {v}": "manager" for v in ("approve", "reject", "send_back")} | CANCEL,
    "payment_ready": {"withdraw approval": "manager payer", "export": "payer", "settle": "payer", **CANCEL},
    "exported": {"settle": "payer", "reverse": "payer"},
    "paid": {"reverse": "payer"},
    "failed": {"reopen": "admin", "close": "admin"},
}


@pytest.mark.parametrize("state", State.values)
def test_the_services_admit_only_the_listed_requests_and_roles(state, people):
    invoice = invoice_in(state)
    if state == "needs_review":
        invoice = correct(invoice, confirm=["total"])
    served = {
        (request, name)
        for name, actor in people.items()
        for request, act in requests(invoice, actor).items()
        if outcome(invoice, act)
    }
    assert served == {(request, name) for request, names in SERVED[state].items() for name in names.split()}


def test_a_clean_invoice_leaves_its_whole_history(manager):
    invoice = invoice_in("paid")
    assert [(e.action, e.from_state, e.to_state, str(e.actor or "")) for e in invoice.events.all()] == [
        ("receive", "", "received", ""),
        ("read", "received", "extracted", ""),
        ("request_approval", "extracted", "awaiting_approval", ""),
        ("approve", "awaiting_approval", "payment_ready", "manager"),
        ("export", "payment_ready", "exported", "payer"),
        ("settle", "exported", "paid", "payer"),
    ]
    assert (invoice.workflow_version, invoice.reader_version) == (1, "prepared")
    assert invoice.stays.count() == 5


def test_the_state_cannot_be_assigned(db):
    with pytest.raises(AttributeError):
        invoice_in("received").state = State.PAYMENT_READY


def test_nothing_moves_or_is_recorded_without_the_lock(db):
    invoice = invoice_in("received")
    with pytest.raises(RuntimeError, match="write lock"):
        transitions.move(invoice, invoice.read, actor=None)
    with pytest.raises(RuntimeError, match="write lock"):
        audit.record("comment", actor=None)


def test_a_move_and_its_event_are_undone_together(db):
    invoice = invoice_in("received")
    with suppress(ZeroDivisionError), locked_invoice(invoice.pk) as locked:
        transitions.move(locked, locked.read, actor=None)
        raise ZeroDivisionError
    assert (fresh(invoice).state, fresh(invoice).job.stage) == ("received", Stage.READ)
    assert actions(invoice) == ["receive"]


@pytest.mark.parametrize("state", ["payment_ready", "failed", "lost"])
def test_the_database_refuses_a_state_without_what_belongs_to_it(db, state):
    invoice = invoice_in("received")
    with pytest.raises(IntegrityError), transaction.atomic():
        Invoice.objects.filter(pk=invoice.pk).update(state=state)


def test_an_invoice_that_does_not_exist_is_refused_by_name(admin):
    with pytest.raises(RefusedError, match="no invoice #404"):
        failures.close(invoice_id=404, actor=admin)
