"""A waiting invoice gets a reminder, is escalated, then fails. A hold pauses the clock."""

from datetime import timedelta

import pytest

from reviews.core.errors import NotPermittedError, RefusedError
from reviews.invoices.services import holds
from reviews.processing.services import deadlines, failures
from tests.support.invoices import actions, correct, decide, export, fresh, invoice_in, settle, submit
from tests.support.pages import signed_in, text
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


def test_a_hold_pauses_the_clock_until_a_person_releases_it(days_pass, reviewer):
    invoice = invoice_in("awaiting_approval")
    days_pass(2)
    hold(invoice, 20)
    days_pass(400)
    assert (fresh(invoice).state, fresh(invoice).hold_reason) == ("awaiting_approval", "Goods not here yet.")
    holds.release(invoice_id=invoice.pk, actor=reviewer)
    days_pass(0.9)
    assert actions(invoice)[-1] == "release_hold"
    days_pass(0.1)
    assert actions(invoice)[-1] == "remind"


@pytest.mark.parametrize(
    ("state", "role"),
    [("needs_review", "reviewer"), ("awaiting_approval", "manager"), ("payment_ready", "payer")],
)
def test_a_holds_date_reminds_once_and_the_hold_stays_as_overdue(days_pass, state, role):
    def reminders():
        return [the(each).notices.filter(text__contains="still on hold").count() for each in (role, "admin")]

    the(role)
    invoice = hold(invoice_in(state), 7, role="admin")
    days_pass(6)
    assert reminders() == [0, 0]
    days_pass(1)
    days_pass(60)
    assert (reminders(), list(holds.overdue_holds())) == ([1, 1], [invoice])
    assert "The hold is overdue" in text(signed_in(the(role)).get(invoice.get_absolute_url()))
    hold(invoice, 7, role="admin")
    assert not holds.overdue_holds()
    days_pass(7)
    assert (reminders(), fresh(invoice).state) == ([2, 2], state)


def test_a_hold_outlasts_a_failure_and_a_reopening(days_pass, admin):
    invoice = hold(invoice_in("needs_review"), 1)
    failures.cancel(invoice_id=invoice.pk, actor=admin, note="By mistake.")
    days_pass(2)
    client = signed_in(admin)
    assert [queue.title for queue in client.get("/").context["queues"]] == ["Failed or rejected"]
    failures.reopen(invoice_id=invoice.pk, actor=admin, note="It is owed.")
    with pytest.raises(RefusedError, match="on hold"):
        submit(correct(fresh(invoice), confirm=["total"]))
    assert all(words in text(client.get("/")) for words in ("On hold past the reminder date", "Hold overdue"))


def test_an_invoice_held_just_before_its_deadline_does_not_fail_on_release(days_pass, reviewer):
    invoice = invoice_in("needs_review")
    days_pass(29.9)
    hold(invoice)
    days_pass(5)
    holds.release(invoice_id=invoice.pk, actor=reviewer)
    days_pass(20)
    assert fresh(invoice).state == "needs_review"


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
