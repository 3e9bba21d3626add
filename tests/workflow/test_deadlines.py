"""Waiting ends: a reminder, then the admins, then failure. A hold pauses the clock."""

from datetime import timedelta

import pytest

from reviews.services import deadlines, failures, holds
from reviews.workflow.errors import NotPermittedError, RefusedError
from tests.support.invoices import actions, correct, decide, export, fresh, invoice_in, settle, submit
from tests.support.people import the, the_company

pytestmark = pytest.mark.django_db


@pytest.fixture
def days_pass(time_machine):
    time_machine.move_to("2026-03-16 09:00 +0000", tick=False)

    def shift(days):
        time_machine.shift(timedelta(days=days))
        deadlines.enforce()
        deadlines.enforce()  # Beat repeats it every minute.

    return shift


def hold(invoice, days=10, *, reason="Goods not here yet.", role="reviewer"):
    until = the_company().today() + timedelta(days=days)
    holds.hold(invoice_id=invoice.pk, until=until, reason=reason, actor=the(role))
    return fresh(invoice)


def nudges(person):
    return [
        notice.event.action for notice in person.notices.filter(text__contains="has waited").order_by("pk")
    ]


@pytest.mark.parametrize(
    ("state", "role", "reason"),
    [("needs_review", "reviewer", "review_timeout"), ("awaiting_approval", "manager", "approval_timeout")],
)
def test_an_unanswered_invoice_is_reminded_then_escalated_then_failed(days_pass, admin, state, role, reason):
    person, invoice = the(role), invoice_in(state)
    days_pass(2.99)
    assert nudges(person) == []
    days_pass(0.01)
    assert (nudges(person), nudges(admin)) == (["remind"], [])
    days_pass(4)
    assert (nudges(person), nudges(admin)) == (["remind", "escalate"], ["escalate"])
    days_pass(22)
    assert fresh(invoice).state == state
    days_pass(1)
    assert (fresh(invoice).state, fresh(invoice).failure_reason) == ("failed", reason)
    assert "failed" in admin.notices.first().text


def test_a_timed_out_round_takes_no_decision_and_reopens_in_one_click(days_pass, admin):
    invoice = invoice_in("awaiting_approval")
    days_pass(30)
    with pytest.raises(RefusedError):
        decide(invoice)
    failures.reopen(invoice_id=invoice.pk, actor=admin)
    days_pass(2)
    assert actions(invoice)[-1] == "reopen"
    assert submit(fresh(invoice)).round.number == 2


def test_each_state_has_a_clock_of_its_own_which_a_correction_does_not_restart(days_pass):
    corrected, submitted = invoice_in("needs_review"), invoice_in("needs_review")
    days_pass(29)
    correct(fresh(corrected), confirm=["total"])
    submit(correct(fresh(submitted), confirm=["total"]))
    days_pass(1)
    assert (fresh(corrected).state, fresh(submitted).state) == ("failed", "awaiting_approval")


def test_an_approved_invoice_has_no_deadline(days_pass):
    invoice = invoice_in("payment_ready")
    days_pass(400)
    assert actions(invoice)[-1] == "approve"


def test_a_hold_pauses_the_clock_and_ends_by_itself(days_pass):
    invoice = invoice_in("awaiting_approval")
    days_pass(2)
    hold(invoice, 20)
    days_pass(10)
    hold(invoice, 50)
    days_pass(49)
    assert actions(invoice)[-1] == "hold"
    days_pass(1)
    assert actions(invoice)[-1] == "release_hold"
    days_pass(1)
    assert actions(invoice)[-1] == "remind"


@pytest.mark.parametrize(
    ("state", "step"),
    [
        ("needs_review", submit),
        ("awaiting_approval", decide),
        ("payment_ready", export),
        ("payment_ready", settle),
    ],
)
def test_a_held_invoice_goes_no_further_until_it_is_released(state, step, reviewer):
    invoice = invoice_in(state)
    invoice = hold(correct(invoice, confirm=["total"]) if state == "needs_review" else invoice)
    with pytest.raises(RefusedError):
        step(invoice)
    holds.release(invoice_id=invoice.pk, actor=reviewer)
    step(invoice)
    assert fresh(invoice).state != state


@pytest.mark.parametrize(
    ("state", "options", "error"),
    [
        ("needs_review", {"days": 0}, RefusedError),
        ("needs_review", {"days": 366}, RefusedError),
        ("needs_review", {"reason": ""}, RefusedError),
        ("needs_review", {"role": "auditor"}, NotPermittedError),
        ("exported", {}, RefusedError),
    ],
)
def test_a_hold_needs_a_reason_a_near_date_and_a_waiting_invoice(state, options, error):
    with pytest.raises(error):
        hold(invoice_in(state), **options)
