"""Races over an order and a bank account, on PostgreSQL. Each has a control without the lock."""

import threading
from contextlib import nullcontext
from decimal import Decimal
from functools import partial
from unittest import mock

import pytest
from django.db import IntegrityError

from reviews.approvals.services import approvals
from reviews.audit.services import verification
from reviews.checks import context
from reviews.core import lock
from reviews.demo.samples import Item
from reviews.processing.models import Stage
from reviews.suppliers.services import bank_accounts
from tests.invoices.test_races import at_once
from tests.support.bills import make_bill
from tests.support.invoices import codes, decide, extracted, fresh, invoice_in, run
from tests.support.tables import order_of


@pytest.fixture
def db(postgresql_db):
    pass


def overtaken(slow, quick, *, after, locked):
    """`slow` looks, then waits for `quick` to finish before it acts. Under the lock, `quick` cannot."""
    (module, name), has_looked, is_done = after, threading.Event(), threading.Event()
    look = getattr(module, name)

    def look_and_wait(*args):
        result = look(*args)
        if not has_looked.is_set():
            has_looked.set()
            is_done.wait(0.7 if locked else 30)
        return result

    def overtake():
        has_looked.wait(30)
        quick()
        is_done.set()

    unlocked = mock.patch.object(lock, "AuditHead")
    with mock.patch.object(module, name, look_and_wait), nullcontext() if locked else unlocked:
        for outcome in at_once(slow, overtake):
            if isinstance(outcome, Exception):
                raise outcome


def two_invoices_of_60_on_an_order_of_100(*, locked):
    order_of(100)
    invoices = [extracted(make_bill(items=(Item("Paper", Decimal(1), Decimal(60)),))) for _ in range(2)]
    screenings = [partial(run, invoice, Stage.SCREEN) for invoice in invoices]
    overtaken(*screenings, after=(context, "order_balance"), locked=locked)
    return [(fresh(invoice).state, codes(invoice)) for invoice in invoices]


def test_of_two_invoices_that_overrun_an_order_together_the_second_goes_to_review(db):
    outcome = two_invoices_of_60_on_an_order_of_100(locked=True)
    assert outcome == [("awaiting_approval", []), ("needs_review", ["po_mismatch"])]
    assert list(verification.find_problems()) == []


def test_without_the_lock_both_invoices_pass_and_the_order_is_overrun(db):
    assert two_invoices_of_60_on_an_order_of_100(locked=False) == [("awaiting_approval", [])] * 2


def retire_the_account_during_approval(payer, *, locked):
    invoice = invoice_in("awaiting_approval")
    retire = partial(
        bank_accounts.retire, account_id=invoice.round.bank_account_id, actor=payer, note="Fraud."
    )
    overtaken(partial(decide, invoice), retire, after=(approvals, "_note_purpose"), locked=locked)
    return fresh(invoice)


def test_an_account_that_is_retired_during_approval_takes_the_invoice_back_with_it(db, manager, payer):
    invoice = retire_the_account_during_approval(payer, locked=True)
    assert (invoice.state, codes(invoice)) == ("needs_review", ["bank_account_changed"])
    assert list(verification.find_problems()) == []


def test_without_the_lock_only_a_constraint_stops_an_approval_for_a_retired_account(db, manager, payer):
    with pytest.raises(IntegrityError, match="invoice_payable_is_complete"):
        retire_the_account_during_approval(payer, locked=False)
