"""Races on PostgreSQL, where SQLite's single writer cannot hide them. Each has a control without the lock."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from unittest import mock

import pytest
from django.db import IntegrityError, connection

from reviews.approvals.models import Decision
from reviews.approvals.services import approvals
from reviews.audit.models import AuditHead
from reviews.audit.services import verification
from reviews.checks.selectors import duplicates
from reviews.core import lock
from reviews.core.errors import StaleError
from reviews.invoices.models import Invoice
from reviews.invoices.services import leases, transitions
from reviews.payments.models import Payment, PaymentRun
from reviews.payments.services import plans, runs
from reviews.processing.models import Stage
from tests.support.bills import make_bill, make_pdf
from tests.support.invoices import actions, decide, export, extracted, fresh, invoice_in, receive, run
from tests.support.people import make_user


@pytest.fixture
def db(postgresql_db):
    pass


def at_once(*acts):
    """What each act returned or raised."""
    start = threading.Barrier(len(acts))

    def perform(act):
        try:
            connection.ensure_connection()
            start.wait()
            return act()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(acts)) as pool:
        return [done.exception() or done.result() for done in [pool.submit(perform, act) for act in acts]]


@contextmanager
def both_pause_after(module, name, *, locked):
    """Each thread looks, then waits for the other to look too. Under the lock, the other cannot."""
    meeting, look = threading.Barrier(2), getattr(module, name)

    def look_and_wait(*args):
        result = look(*args)
        with suppress(threading.BrokenBarrierError):
            meeting.wait(0.7 if locked else 30)
        return result

    unlocked = mock.patch.object(lock, "AuditHead")
    with mock.patch.object(module, name, look_and_wait), nullcontext() if locked else unlocked:
        yield


def kinds(outcomes):
    return {type(outcome) for outcome in outcomes}


def screen_two_copies(*, locked):
    """Of two unscreened copies the later yields to the earlier. That is set aside, to leave only the lock."""
    copies = [extracted(make_bill(number="INV-77", note=note)) for note in ("Original", "Copy")]
    find_duplicates = duplicates.find_duplicates

    def unaware_of_unscreened(invoice):
        waiting = set(Invoice.objects.filter(state="extracted").values_list("pk", flat=True))
        return tuple(twin for twin in find_duplicates(invoice) if twin.invoice_id not in waiting)

    with (
        mock.patch.object(duplicates, "find_duplicates", unaware_of_unscreened),
        both_pause_after(duplicates, "find_duplicates", locked=locked),
    ):
        at_once(*(partial(run, copy, Stage.SCREEN) for copy in copies))
    return sorted(map(fresh, copies), key=lambda invoice: invoice.state)


def test_two_copies_screened_at_once_give_one_payable_and_one_duplicate(db):
    payable, other = screen_two_copies(locked=True)
    assert (payable.state, other.failure_reason, other.duplicate_of) == (
        "awaiting_approval",
        "duplicate",
        payable,
    )
    assert list(verification.find_problems()) == []


def test_without_the_lock_both_copies_pass_and_only_the_index_stops_the_second(db):
    payable, other = screen_two_copies(locked=False)
    assert (payable.state, other.duplicate_of) == ("awaiting_approval", None)
    assert "IntegrityError" in other.last_error


def test_many_copies_screened_at_once_give_one_payable(db):
    copies = [extracted(make_bill(number="INV-77", note=f"Copy {number % 3}")) for number in range(6)]
    screened = at_once(*(partial(run, copy, Stage.SCREEN) for copy in copies))
    assert [invoice.failure_reason for invoice in screened] == ["", *["duplicate"] * 5]


def two_managers_decide(*, locked):
    invoice = invoice_in("awaiting_approval")
    one, other = make_user("ana", "manager"), make_user("ben", "manager")
    with both_pause_after(approvals, "_note_purpose", locked=locked):
        return invoice, at_once(
            partial(decide, invoice, "approve", actor=one),
            partial(decide, invoice, "reject", actor=other, note="No."),
        )


def test_two_managers_at_once_give_one_decision_and_one_recorded_refusal(db):
    invoice, outcomes = two_managers_decide(locked=True)
    assert kinds(outcomes) == {Invoice, StaleError}
    assert actions(invoice)[-2:] == [Decision.objects.get().verdict, "decision_refused"]


def test_without_the_lock_both_managers_decide_and_only_the_constraint_stops_the_second(db):
    _, outcomes = two_managers_decide(locked=False)
    assert kinds(outcomes) == {Invoice, IntegrityError}


@pytest.mark.parametrize(("locked", "refusal"), [(True, StaleError), (False, IntegrityError)])
def test_two_payers_at_once_make_one_payment(db, locked, refusal):
    invoice = invoice_in("payment_ready")
    with both_pause_after(runs, "_payment_date", locked=locked):
        outcomes = at_once(partial(export, invoice), partial(export, invoice))
    assert refusal in kinds(outcomes)
    assert Payment.objects.count() == 1


def test_eight_payers_with_overlapping_selections_pay_each_invoice_once(db):
    invoices = [invoice_in("payment_ready") for _ in range(4)]
    acts = []
    for n in range(8):
        chosen = [invoices[n % 4], invoices[(n + 1) % 4]]
        seen = plans.plan_run(account=None, invoice_ids=[invoice.pk for invoice in chosen])
        acts.append(partial(export, *chosen, plan=seen, actor=make_user(f"payer{n}", "payer")))
    assert kinds(at_once(*acts)) == {PaymentRun, StaleError}
    assert [invoice.payments.live().count() for invoice in invoices] == [1] * 4
    assert list(verification.find_problems()) == []


def test_a_double_click_gives_the_same_run_twice(db):
    click = partial(export, invoice_in("payment_ready"), key="click", plan=plans.plan_run(account=None))
    assert at_once(click, click) == [PaymentRun.objects.get()] * 2
    assert Payment.objects.count() == 1


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_process_killed_in_mid_export_leaves_nothing_and_the_same_request_then_pays_once(db):
    invoices = [invoice_in("payment_ready") for _ in range(3)]
    confirm = partial(export, *invoices, key="click", plan=plans.plan_run(account=None))

    def die_once_the_invoices_have_moved():
        def move_and_die(*args, **kwargs):
            transitions.move_all(*args, **kwargs)
            os.kill(os.getpid(), signal.SIGKILL)

        with mock.patch.object(runs, "move_all", move_and_die):
            confirm()

    connection.close()
    child = multiprocessing.get_context("fork").Process(target=die_once_the_invoices_have_moved)
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert (PaymentRun.objects.count(), {fresh(each).state for each in invoices}) == (0, {"payment_ready"})
    confirm()
    assert [invoice.payments.count() for invoice in invoices] == [1] * 3
    assert list(verification.find_problems()) == []


def test_one_of_many_workers_gets_the_lease(db):
    invoice = invoice_in("received")
    claims = at_once(*[partial(leases.claim, invoice.pk, Stage.READ)] * 6)
    assert claims.count(None) == 5


def test_the_very_first_events_may_come_at_once(company):
    outcomes = at_once(*[partial(receive, make_pdf())] * 6)
    assert (kinds(outcomes), AuditHead.load().number) == ({Invoice}, 6)
    assert list(verification.find_problems()) == []
