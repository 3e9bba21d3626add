"""Invoices that 0.1.0 read and approved pass today's checks before they are paid."""

from dataclasses import replace
from unittest import mock

import pytest

from extraction.errors import ReaderError
from extraction.reader import read
from reviews.audit.services import verification
from reviews.checks.rules import new_wording
from reviews.invoices.models import Invoice, StoredReading
from reviews.payments.services import plans
from reviews.processing.services import upgrade
from reviews.suppliers.models import Supplier
from tests.support.bills import make_bill, pdf_of
from tests.support.invoices import (
    codes,
    correct,
    decide,
    export,
    fresh,
    process,
    reader_gives,
    receive,
    screened,
    submit,
)

pytestmark = [pytest.mark.real_history, pytest.mark.usefixtures("supplier")]

UNKNOWN_THEN = ("payment_method", "bank_code", "account_number", "amount_due")


def approved_then(*, reviewed=False, **changes):
    """As 0.1.0 would have: with no payment terms, and no thought for history."""
    bill = make_bill(**changes)
    reading = read(pdf_of(bill))
    fields = {name: field for name, field in reading.fields.items() if name not in UNKNOWN_THEN}
    reading = replace(reading, fields=fields, remarks=(), accounts=(), kind_confidence=0.5 if reviewed else 1)
    with mock.patch.object(new_wording, "needs_history", return_value=False):
        invoice = screened(bill, reading=reading)
        return decide(submit(correct(invoice, confirm=["kind"])) if reviewed else invoice, note="Seen.")


def migrate():
    Supplier.objects.update(has_unread_history=True)
    Supplier.objects.get().wordings.all().delete()
    Invoice.objects.update(needs_rereading=True)
    StoredReading.objects.update(sentences_json="")


def in_the_file():
    return plans.plan_run(account=None).invoice_ids


@pytest.mark.parametrize(
    "note",
    [
        "This amount will be collected by direct debit.",
        "Paid in full, with thanks.",
        "This invoice replaces invoice INV-1.",
        "This debt has been assigned to Ledgerline Finance Ltd.",
        "Lunas, terima kasih.",
    ],
)
def test_an_approval_on_terms_that_were_not_read_goes_back_to_review(note):
    plain, other = approved_then(), approved_then(note=note)
    migrate()
    assert in_the_file() == []
    upgrade.catch_up()
    assert (in_the_file(), fresh(other).state, upgrade.count_remaining()) == ([plain.pk], "needs_review", 0)
    assert list(verification.find_problems()) == []


def test_what_people_confirmed_counts_as_history():
    export(approved_then(note="Our yard is closed on Friday."))
    reviewed = approved_then(note="We have a new catalogue.", reviewed=True)
    migrate()
    upgrade.catch_up()
    assert in_the_file() == [reviewed.pk]
    for note in ("Our yard is closed on Friday.", "We have a new catalogue."):
        assert process(receive(pdf_of(make_bill(note=note)))).state == "awaiting_approval"
    assert codes(process(receive(pdf_of(make_bill(note="Lunas."))))) == ["new_wording"]


def test_an_invoice_that_cannot_be_read_again_yet_is_not_paid_meanwhile():
    invoice = approved_then()
    migrate()
    with reader_gives(ReaderError("The reader stopped.")):
        upgrade.catch_up()
    assert (in_the_file(), upgrade.count_remaining()) == ([], 1)
    upgrade.catch_up()
    assert in_the_file() == [invoice.pk]
