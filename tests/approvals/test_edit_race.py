"""An edit that races an approval on PostgreSQL, and the control that shows the race without the lock."""

import threading
from contextlib import nullcontext
from decimal import Decimal
from unittest import mock

import pytest
from django.db import IntegrityError

from reviews.approvals.services import approvals, return_to_review
from reviews.audit.services import verification
from reviews.core import lock
from reviews.core.errors import StaleError
from reviews.invoices.models import Invoice
from tests.invoices.test_races import at_once
from tests.support.invoices import correct, decide, fresh, invoice_in

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture
def db(postgresql_db):
    pass


def edit_while_approving(*, locked):
    """The manager's round has passed its checks. Then the invoice is pulled back and its total is changed."""
    invoice, checked, edited = invoice_in("awaiting_approval"), threading.Event(), threading.Event()
    note_purpose = approvals._note_purpose

    def pause(*args):
        checked.set()
        edited.wait(0.7 if locked else 30)
        return note_purpose(*args)

    def pull_back_and_edit():
        checked.wait(30)
        try:
            with lock.locked_invoice(invoice.pk) as current:
                if current.state != "awaiting_approval":
                    raise StaleError("It was approved first.")
                return_to_review.send_back(current, actor=None, note="Its supplier's details changed.")
            return correct(fresh(invoice), total=Decimal("999.00"))
        finally:
            edited.set()

    with (
        mock.patch.object(approvals, "_note_purpose", pause),
        nullcontext() if locked else mock.patch.object(lock, "AuditHead"),
    ):
        outcomes = at_once(lambda: decide(invoice), pull_back_and_edit)
    return fresh(invoice), [type(outcome) for outcome in outcomes]


def test_an_edit_waits_for_the_approval_and_then_finds_it_made(manager):
    invoice, outcomes = edit_while_approving(locked=True)
    assert outcomes == [Invoice, StaleError]
    assert (invoice.state, invoice.total) == ("payment_ready", invoice.round.snapshot.total)
    assert list(verification.find_problems()) == []


def test_without_the_lock_only_a_constraint_keeps_the_edited_invoice_from_being_approved(manager):
    invoice, outcomes = edit_while_approving(locked=False)
    assert outcomes == [IntegrityError, Invoice]
    assert (invoice.state, invoice.total) == ("needs_review", Decimal("999.00"))
