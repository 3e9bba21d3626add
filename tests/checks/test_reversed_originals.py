"""A correction pays only the difference, so it must follow when its original's payment is undone."""

import pytest

from reviews.audit.services import verification
from reviews.payments.services import payments
from tests.ledger.test_corrections import correction
from tests.payments.test_credits import pay_all
from tests.support.invoices import codes, correct, decide, export, fresh, invoice_in, submit


def come_back(invoice, payer):
    payments.reverse_payment(
        invoice_id=invoice.pk, revision=fresh(invoice).revision, actor=payer, note="Returned."
    )


@pytest.mark.parametrize("totals", [["100.00"], ["150.00"], ["150.00", "160.00"]], ids=str)
def test_an_unpaid_correction_is_paid_in_full_once_its_original_has_come_back(totals, payer, reviewer):
    original = invoice_in("paid")
    last = [correction(original.invoice_number, total) for total in totals][-1]
    come_back(original, payer)
    assert (fresh(last).state, codes(fresh(last))) == ("needs_review", ["corrects_invoice"])
    decide(submit(correct(fresh(last), answer={"corrects_invoice": "replaces"})), note="Seen.")
    assert (pay_all(), fresh(original).failure_reason) == (totals[-1:], "cancelled")
    assert list(verification.find_problems()) == []


def test_the_reviewers_hear_that_the_original_is_still_owed_if_the_difference_has_gone(payer, reviewer):
    original = invoice_in("paid")
    export(correction(original.invoice_number))
    come_back(original, payer)
    assert "this is still owed" in original.events.get(action="reverse_payment").note
