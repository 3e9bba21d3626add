"""Two payers export at once, on PostgreSQL."""

from functools import partial
from unittest import mock

import pytest
from django.db import IntegrityError

from reviews.core.errors import StaleError
from reviews.ledger.formats.general import GeneralCsv
from reviews.ledger.models import LedgerEntry, LedgerExport
from reviews.ledger.services import ledger
from tests.invoices.test_races import at_once, both_pause_after, kinds
from tests.support.invoices import invoice_in
from tests.support.ledger import book


@pytest.fixture
def db(postgresql_db):
    pass


def test_an_invoice_is_booked_once_and_without_the_lock_the_constraint_still_holds(payer):
    invoice = invoice_in("payment_ready")
    with both_pause_after(ledger, "_still_waiting", locked=True):
        assert kinds(at_once(*[partial(book, invoice)] * 2)) == {LedgerExport, StaleError}

    invoice = invoice_in("payment_ready")
    with both_pause_after(GeneralCsv, "write", locked=True):
        first, second = at_once(*[partial(book, invoice, key="double click")] * 2)
    assert first == second == LedgerExport.objects.first()

    invoice = invoice_in("payment_ready")
    with both_pause_after(ledger, "_still_waiting", locked=False), mock.patch.object(ledger, "audit"):
        outcomes = at_once(*[partial(book, invoice)] * 2)
    assert kinds(outcomes) == {LedgerExport, IntegrityError}
    assert any("in_the_ledger_once" in str(outcome) for outcome in outcomes)
    assert LedgerExport.objects.count() == LedgerEntry.objects.count() == 3
