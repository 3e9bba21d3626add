"""The same invoice is never payable twice, and invoices that only look alike raise no alarm."""

from dataclasses import replace
from datetime import date

import pytest
from django.db import IntegrityError, transaction

from reviews.invoices.models import Document, Invoice, Reason
from reviews.processing.models import Stage
from reviews.processing.services import failures
from reviews.reviewing.services import review
from tests.support.bills import STRANGER, make_bill
from tests.support.invoices import (
    actions,
    codes,
    correct,
    extracted,
    fresh,
    invoice_in,
    run,
    screened,
    submit,
    the_supplier,
)

pytestmark = pytest.mark.django_db


def copy(number="INV-77", **changes):
    """The same details in another file."""
    return make_bill(**{"number": number, "note": "Copy", **changes})


def test_the_same_bytes_fail_and_close_without_a_click(admin, manager):
    bill = make_bill()
    original, again = screened(bill), screened(bill)
    assert (again.failure_reason, again.duplicate_of) == ("duplicate", original)
    assert not Invoice.objects.open_failures().exists()
    assert not admin.notices.exists()
    assert Document.objects.count() == 1
    assert actions(original)[-1] == "duplicate_received"


@pytest.mark.parametrize("state", ["extracted", "needs_review", "awaiting_approval", "exported", "paid"])
def test_the_same_details_in_another_file_fail_on_any_date(state):
    original = invoice_in(state, number="INV-77")
    again = screened(copy("inv-77", issued=date(2026, 3, 30)))
    assert (again.failure_reason, again.duplicate_of, again.closed_at) == ("duplicate", original, None)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize("same_file", [True, False])
def test_of_two_copies_the_first_stands_whichever_is_screened_first(order, same_file):
    bill = make_bill(number="INV-77")
    pair = [extracted(bill), extracted(bill if same_file else copy())]
    for index in order:
        run(pair[index], Stage.SCREEN)
    assert [fresh(invoice).state for invoice in pair] == ["awaiting_approval", "failed"]


def test_copies_from_a_supplier_that_is_not_on_file_are_caught():
    original = screened(make_bill(number="INV-77", supplier=STRANGER))
    assert screened(copy(supplier=STRANGER)).duplicate_of == original


def test_next_months_rent_a_credit_note_and_another_suppliers_number_raise_no_alarm(reviewer):
    the_supplier(STRANGER)
    invoice_in("paid", number="INV-77")
    for bill in (copy("INV-78"), copy(kind="credit_note"), copy(supplier=STRANGER, issued=date(2026, 3, 2))):
        assert screened(bill).state == "awaiting_approval"


def doubtful_copy():
    return screened(copy(issued=date(2026, 3, 30)), unsure=["invoice_number"])


def test_a_doubtful_likeness_is_left_to_a_reviewer_who_may_confirm_it(reviewer):
    original, duplicate = invoice_in("paid", number="INV-77"), doubtful_copy()
    assert codes(duplicate) == ["low_confidence", "possible_duplicate"]
    review.reject(
        invoice_id=duplicate.pk,
        revision=duplicate.revision,
        actor=reviewer,
        note="Yes",
        reason=Reason.DUPLICATE,
    )
    assert fresh(duplicate).duplicate_of == original


def test_a_reviewer_may_rule_that_it_only_looks_alike_and_the_manager_is_warned():
    original = invoice_in("paid", number="INV-77")
    duplicate = submit(
        correct(doubtful_copy(), confirm=["invoice_number"], waive="They restart their numbers.")
    )
    assert duplicate.events.last().data["discriminator"] == duplicate.pk
    assert f"Invoice #{original.pk}" in duplicate.round.snapshot.waivers[0]


def test_a_correction_that_makes_a_duplicate_is_caught_at_once():
    invoice_in("paid", number="INV-77")
    invoice = correct(invoice_in("needs_review"), confirm=["total"], invoice_number="INV/77")
    assert codes(invoice) == ["possible_duplicate"]
    with pytest.raises(review.OpenFindingsError):
        submit(invoice)


def test_a_duplicate_that_arose_after_the_last_check_is_caught_at_submission():
    first, second = (correct(invoice_in("needs_review"), confirm=["total"]) for _ in range(2))
    correct(second, invoice_number=first.invoice_number)
    with pytest.raises(review.OpenFindingsError):
        submit(first)
    assert codes(first) == ["possible_duplicate"]


def test_a_rejected_invoice_that_is_reissued_shows_the_earlier_note():
    invoice_in("failed", number="INV-77")
    assert "We never ordered this." in screened(copy()).findings.get().message


def test_a_reopened_invoice_learns_of_the_copy_that_took_its_place(admin):
    original = invoice_in("awaiting_approval", number="INV-77")
    failures.cancel(invoice_id=original.pk, actor=admin, note="A better scan is coming.")
    assert screened(copy()).state == "awaiting_approval"
    failures.reopen(invoice_id=original.pk, actor=admin, note="By mistake.")
    assert codes(original) == ["possible_duplicate"]


def test_the_database_itself_refuses_a_second_payable():
    original, other = invoice_in("paid"), invoice_in("awaiting_approval")
    other.details = replace(other.details, invoice_number=original.invoice_number)
    with pytest.raises(IntegrityError), transaction.atomic():
        other.save()
