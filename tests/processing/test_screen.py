"""Where screening sends an invoice, and for which finding."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from extraction.reading import Conflict
from reviews.suppliers.services import suppliers
from tests.support.bills import OTHER_IBAN, SELLER, STRANGER, make_bill, reading_of
from tests.support.invoices import codes, correct, fresh, screened, submit
from tests.support.people import set_policy

pytestmark = pytest.mark.django_db


def screened_with(**attributes):
    bill = make_bill(printed_total=attributes.pop("printed_total", None))
    return screened(bill, reading=replace(reading_of(bill), **attributes))


def test_a_confident_reading_skips_review_but_never_approval(manager):
    invoice = screened()
    assert (invoice.state, invoice.route, codes(invoice)) == ("awaiting_approval", "straight", [])
    assert "120.00 EUR" in manager.notices.get().text


@pytest.mark.parametrize(
    ("reading", "code"),
    [
        *(({"unsure": [name]}, "low_confidence") for name in ("kind", "supplier_name", "total", "due_date")),
        *(
            ({name: None}, "missing_field")
            for name in ("invoice_number", "invoice_date", "currency", "total")
        ),
        ({"total": "120.005"}, "missing_field"),
        ({"total": "1" * 40}, "missing_field"),
        ({"invoice_number": "9" * 101}, "missing_field"),
        ({"po_number": None}, "missing_po"),
        ({"supplier_name": STRANGER.name, "supplier_tax_id": None}, "unknown_supplier"),
        ({"supplier_name": STRANGER.name}, "supplier_differs"),
        ({"supplier_tax_id": "GB123456789"}, "supplier_differs"),
        ({"total": "120.03"}, "totals_mismatch"),
        ({"iban": OTHER_IBAN}, "bank_account_changed"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_each_finding_sends_the_invoice_to_review(reading, code):
    invoice = screened(**reading)
    assert (invoice.state, codes(invoice)) == ("needs_review", [code])
    assert invoice.events.last().data["findings"][0]["code"] == code


@pytest.mark.parametrize(
    "reading",
    [
        {"total": "120.02"},
        {"unsure": ["subtotal", "po_number"]},
        {"unsure": ["iban"]},  # It is the verified account, so it was not misread.
        {"due_date": None, "iban": None, "tax": None},
        {"supplier_name": "NORTHWIND PAPER LIMITED", "supplier_tax_id": None},
        {"invoice_number": "42\x00"},
    ],
    ids=str,
)
def test_harmless_differences_raise_no_finding(reading):
    assert screened(**reading).state == "awaiting_approval"


def test_embedded_data_that_differs_from_the_page_shows_both_values():
    finding = screened_with(exact=True, conflicts=(Conflict("total", "12.00", "120.00"),)).findings.get()
    assert finding.code == "xml_differs_from_page"
    assert "12.00 on the page, but 120.00" in finding.message


def test_a_file_of_several_invoices_is_reviewed():
    assert codes(screened_with(several_invoices=True)) == ["several_invoices"]


def test_a_stated_adjustment_explains_the_total():
    assert screened_with(printed_total=Decimal(125), adjustment="5.00").state == "awaiting_approval"


def test_wrong_sums_fail_when_the_data_is_exact():
    invoice = screened_with(printed_total=Decimal(125), exact=True)
    assert (invoice.state, invoice.failure_reason) == ("failed", "totals_mismatch")
    assert "120.00 EUR, but the total is 125.00 EUR" in invoice.failure_message


def test_a_quote_fails_unless_the_reader_is_unsure():
    assert screened(make_bill(kind="quote")).failure_reason == "not_an_invoice"
    assert codes(screened(make_bill(kind="quote"), unsure=["kind"])) == ["missing_field"]


def test_a_supplier_that_needs_no_order_clears_the_finding_and_raises_no_more(supplier, reviewer):
    waiting = screened(po_number=None)
    suppliers.save(values={"po_required": False}, supplier_id=supplier.pk, actor=reviewer)
    assert (fresh(waiting).state, codes(waiting)) == ("needs_review", [])
    assert screened(po_number=None).state == "awaiting_approval"


def test_a_name_and_a_tax_id_of_two_suppliers_match_neither(reviewer):
    suppliers.save(values={"name": STRANGER.name}, actor=reviewer)
    invoice = screened(make_bill(supplier=replace(SELLER, name=STRANGER.name)))
    assert (invoice.supplier, codes(invoice)) == (None, ["unknown_supplier"])


def test_the_set_share_of_clean_invoices_is_spot_checked():
    set_policy(spot_check_percent=50)
    invoices = [screened() for _ in range(4)]
    assert [invoice.route for invoice in invoices] == ["straight", "spot_check"] * 2
    checked = correct(invoices[1], confirm=[finding.field for finding in invoices[1].findings.all()])
    assert submit(checked).state == "awaiting_approval"


@pytest.mark.parametrize(("due", "to_pay"), [("20.00", "20.00"), ("500.00", "120.00"), ("-5.00", "0")])
def test_a_prepayment_is_taken_off_but_an_old_balance_is_not_added(due, to_pay):
    snapshot = screened(amount_due=due).round.snapshot
    assert (snapshot.amount_to_pay, snapshot.due_date) == (Decimal(to_pay), date(2026, 4, 13))


def test_a_negative_total_is_never_put_up_for_approval():
    invoice = screened(subtotal="-100.00", tax="-20.00", total="-120.00")
    assert (invoice.state, codes(invoice)) == ("needs_review", ["missing_field"])
