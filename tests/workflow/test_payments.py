"""An approval pays once, to the verified account that the manager saw."""

import csv
from dataclasses import replace
from decimal import Decimal

import pytest
from django.db import IntegrityError, transaction

from reviews.models import Event, Payment, PaymentRun
from reviews.services import bank_accounts, payments
from reviews.workflow.errors import NotPermittedError, RefusedError, StaleError
from tests.support.bills import IBAN, OTHER_IBAN, SELLER, STRANGER, make_bill
from tests.support.invoices import correct, decide, export, fresh, invoice_in, screened, settle, submit
from tests.support.people import the

pytestmark = pytest.mark.django_db


def rows(run):
    return list(csv.DictReader(bytes(run.content).decode("utf-8-sig").splitlines()))


def reverse(invoice, note="The account is closed."):
    invoice = fresh(invoice)
    payments.reverse(
        invoice_id=invoice.pk, revision=invoice.revision, returned=True, actor=the("payer"), note=note
    )
    return fresh(invoice)


def test_a_run_holds_the_amount_to_pay_and_keeps_text_as_text():
    (row,) = rows(export(invoice_in("payment_ready", number="=1+1", prepaid=Decimal(20))))
    assert (row["payee"], row["iban"], row["currency"]) == (SELLER.name, IBAN, "EUR")
    assert (row["amount"], row["reference"]) == ("100.00", "'=1+1")


def test_a_repeated_request_finds_its_run_and_a_new_one_is_refused():
    invoice = invoice_in("payment_ready")
    assert export(invoice, key="click") == export(invoice, key="click")
    with pytest.raises(StaleError):
        export(invoice)
    assert (PaymentRun.objects.count(), Payment.objects.count()) == (1, 1)


def test_one_stale_invoice_stops_the_whole_run():
    ready = invoice_in("payment_ready")
    with pytest.raises(StaleError, match="Nothing was exported"):
        export(ready, invoice_in("paid"))
    assert fresh(ready).state == "payment_ready"


def test_each_download_gives_the_same_bytes_and_is_recorded(payer, auditor, reviewer):
    made = export(invoice_in("payment_ready"))
    run = PaymentRun.objects.get()
    assert (
        payments.download(run=run, actor=payer) == payments.download(run=run, actor=auditor) == made.content
    )
    assert Event.objects.filter(action="download").count() == 2
    with pytest.raises(NotPermittedError):
        payments.download(run=run, actor=reviewer)


def test_a_returned_line_reopens_only_its_invoice(payer):
    kept, returned = invoice_in("payment_ready"), invoice_in("payment_ready")
    run = export(kept, returned)
    with pytest.raises(RefusedError, match="Write a note"):
        reverse(returned, note="")
    reverse(returned)
    for _ in range(2):
        payments.mark_run_paid(run_id=run.pk, actor=payer)
    assert (fresh(kept).state, fresh(returned).state) == ("paid", "needs_review")


def test_paying_again_needs_a_new_approval():
    first = invoice_in("paid")
    again = decide(submit(reverse(first)))
    with pytest.raises(StaleError):
        export(first)
    export(again)
    assert [payment.status for payment in again.payments.all()] == ["returned", "exported"]


def test_the_database_itself_refuses_a_second_live_payment():
    invoice = invoice_in("paid")
    export(decide(submit(reverse(invoice))))
    with pytest.raises(IntegrityError), transaction.atomic():
        invoice.payments.update(status=Payment.Status.PAID)


def test_a_card_payment_is_booked_without_a_file():
    payment = settle(invoice_in("payment_ready"), method="card").payments.get()
    assert (payment.status, payment.method, payment.run, payment.amount) == ("paid", "card", None, 120)


def test_an_unknown_way_of_paying_is_refused():
    with pytest.raises(RefusedError, match="how it was paid"):
        settle(invoice_in("payment_ready"), method="with magic beans")


@pytest.mark.parametrize(
    ("bill", "reason"),
    [({"kind": "credit_note"}, "credit note"), ({"prepaid": Decimal(120)}, "Nothing is left")],
)
def test_there_is_no_zero_or_negative_transfer(bill, reason):
    invoice = decide(screened(make_bill(**bill), amount_due="0.00" if "prepaid" in bill else None))
    assert reason in payments.left_out_because(invoice)
    with pytest.raises(RefusedError):
        export(invoice)


def test_an_account_that_is_only_printed_is_never_paid():
    invoice = screened(make_bill(supplier=replace(SELLER, iban=OTHER_IBAN)))
    invoice = decide(submit(correct(invoice, waive="We pay the usual account.")), note="Agreed.")
    assert rows(export(invoice))[0]["iban"] == IBAN


def test_a_new_account_is_paid_only_once_it_is_verified(payer):
    invoice = decide(submit(correct(screened(make_bill(supplier=STRANGER)), add_supplier=True)))
    with pytest.raises(RefusedError):
        export(invoice)
    bank_accounts.verify(account_id=invoice.round.bank_account_id, actor=payer, note="Called them.")
    assert rows(export(invoice))[0]["iban"] == OTHER_IBAN


def test_an_account_added_after_the_approval_does_not_redirect_it(supplier, reviewer, payer):
    invoice = decide(screened(iban=None))
    account = bank_accounts.propose(supplier=supplier, iban=OTHER_IBAN, actor=reviewer)
    bank_accounts.verify(account_id=account.pk, actor=payer, note="Called them.")
    assert rows(export(invoice))[0]["iban"] == IBAN
