"""Correcting, waiving, submitting and rejecting."""

from datetime import date
from decimal import Decimal

import pytest

from reviews.core.errors import RefusedError, StaleError
from reviews.invoices.models import Reason
from reviews.reviewing.services import presence, review
from reviews.suppliers.models import Supplier
from tests.support.bills import OTHER_IBAN, STRANGER, make_bill
from tests.support.invoices import actions, codes, correct, fresh, invoice_in, screened, submit
from tests.support.people import make_user

pytestmark = pytest.mark.django_db


def test_a_correction_keeps_the_old_and_the_new_value_and_the_reading(reviewer):
    invoice = correct(screened(total="210.00"), total=Decimal("120.00"))
    event = invoice.events.get(action="correct")
    assert (event.actor, event.changes) == (reviewer, {"total": ["210.00", "120.00"]})
    assert (invoice.state, codes(invoice)) == ("needs_review", [])
    assert review.changes_since_reading(invoice) == {"total": (Decimal(210), Decimal(120))}
    assert submit(invoice).corrected_fields == ["total"]


def test_saving_without_a_change_records_nothing():
    invoice = invoice_in("needs_review")
    before = actions(invoice)
    assert (correct(invoice).revision, actions(invoice)) == (invoice.revision, before)
    assert not invoice.editors.exists()


@pytest.mark.parametrize("first", [{"po_number": "PO-2"}, {"waive": "Agreed."}], ids=["edit", "waiver"])
def test_a_stale_form_is_refused(first):
    stale = screened(po_number=None)
    correct(stale, **first)
    with pytest.raises(StaleError):
        correct(stale, po_number="PO-3")
    with pytest.raises(StaleError):
        submit(stale)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"total": Decimal("1.005")}, "2 decimals"),
        ({"total": Decimal("NaN")}, "12 digits"),
        ({"total": Decimal("1e1000000")}, "12 digits"),
        ({"total": Decimal(-1)}, "positive"),
        ({"currency": "JPY", "tax": Decimal("20.50")}, "0 decimals"),
        ({"currency": "EURO"}, "three-letter"),
        ({"kind": "receipt"}, "one of: invoice, credit note"),
        ({"invoice_number": "9" * 101}, "at most 100"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_value_that_cannot_be_stored_is_refused(change, complaint):
    with pytest.raises(RefusedError, match=complaint):
        correct(invoice_in("needs_review"), **change)


def test_changing_the_currency_keeps_the_amounts():
    invoice = correct(invoice_in("needs_review"), currency="KWD")
    assert (invoice.total, invoice.total_minor) == (120, 120_000)


@pytest.mark.parametrize(
    "reading",
    [{"unsure": ["total"]}, {"invoice_number": None}, {"supplier_name": "Nobody", "supplier_tax_id": None}],
    ids=["a doubt", "a missing value", "an unknown supplier"],
)
def test_what_must_be_fixed_cannot_be_waived(reading):
    invoice = correct(screened(**reading), waive="Please let it pass.")
    with pytest.raises(review.OpenFindingsError):
        submit(invoice)
    assert fresh(invoice).state == "needs_review"


def test_a_waiver_needs_a_note_and_confirming_is_no_waiver():
    invoice = correct(screened(total="125.00"), confirm=["total"], waive=" ")
    assert codes(invoice) == ["totals_mismatch"]


def test_a_waiver_outlasts_other_edits_but_lapses_when_its_facts_change():
    invoice = correct(screened(total="125.00"), waive="A delivery charge of 5.")
    invoice = correct(invoice, po_number="PO-2")
    assert codes(invoice) == []
    invoice = correct(invoice, total=Decimal("1250.00"))
    assert codes(invoice) == ["totals_mismatch"]
    assert codes(correct(invoice, total=Decimal("125.00"))) == ["totals_mismatch"]


def test_adding_the_supplier_in_place_answers_its_other_invoices_too():
    invoice, other = (screened(make_bill(supplier=STRANGER)) for _ in range(2))
    invoice = submit(correct(invoice, add_supplier=True))
    assert (invoice.round.bank_account.iban, invoice.round.bank_account.status) == (OTHER_IBAN, "proposed")
    assert fresh(other).supplier == invoice.supplier
    assert "unknown_supplier" not in codes(other)


def test_the_companys_own_tax_id_cannot_become_a_suppliers_and_nothing_is_half_saved(company):
    invoice = screened(make_bill(supplier=STRANGER))
    with pytest.raises(RefusedError, match="your own company"):
        correct(invoice, supplier_tax_id=company.tax_id, add_supplier=True)
    assert (fresh(invoice).supplier_tax_id, Supplier.objects.count()) == ("", 1)


def test_rejecting_needs_a_note_and_one_of_a_reviewers_reasons(reviewer):
    invoice = invoice_in("needs_review")
    request = {"invoice_id": invoice.pk, "revision": invoice.revision, "actor": reviewer}
    with pytest.raises(RefusedError, match="Write a note"):
        review.reject(**request, note="")
    with pytest.raises(RefusedError, match="for that reason"):
        review.reject(**request, note="Late.", reason=Reason.APPROVAL_TIMEOUT)
    review.reject(**request, note="It does not add up.", reason=Reason.TOTALS_MISMATCH)
    assert fresh(invoice).failure_reason == "totals_mismatch"


def test_reviewers_are_steered_to_different_invoices_most_urgent_first(reviewer):
    undated, later, sooner = (
        invoice_in("needs_review", due=d) for d in (None, date(2026, 6, 1), date(2026, 5, 1))
    )
    others = [make_user(name, "reviewer") for name in ("ana", "ben", "cy")]
    assert [presence.open_next_invoice(actor=person) for person in (reviewer, *others)] == [
        sooner,
        later,
        undated,
        None,
    ]
