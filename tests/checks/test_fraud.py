"""Look-alike senders, unusual amounts and invoices for another company."""

from dataclasses import replace
from decimal import Decimal

import pytest

from reviews.checks.rules import fraud
from reviews.companies.services import save_controls
from reviews.demo.samples import Item
from tests.support.bills import BUYER, make_bill, make_pdf, reading_of
from tests.support.invoices import (
    codes,
    process,
    receive,
    screened,
)
from tests.support.tables import import_paid, order_of

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("domain", "is_suspect"),
    [
        ("northwlnd.example", True),
        ("nortwhind.example", True),
        ("mail.northwinds.example", True),
        ("nоrthwind.example".encode("idna").decode(), True),
        ("northwind.example", False),
        ("billing.northwind.example", False),
        ("invoicing-service.example", False),
    ],
)
def test_only_a_sender_that_imitates_the_supplier_is_suspect(domain, is_suspect):
    history = fraud.FraudHistory(f"Northwind <ap@{domain}>", ["billing@northwind.example"])
    assert [f.code for f in fraud.SuspiciousSender().compare(history)] == ["suspicious_sender"] * is_suspect


def test_an_amount_far_above_the_suppliers_history_goes_to_review_unless_it_was_ordered(supplier):
    import_paid(*(f"OLD-{n}" for n in range(5)))
    large = {"items": (Item("Press", Decimal(1), Decimal(5000)),)}
    assert codes(screened(make_bill(**large))) == ["unusual_amount"]
    order_of(5000)
    assert codes(screened(make_bill(**large))) == []


def test_an_invoice_for_another_company_says_so_until_that_is_one_of_our_names(supplier, admin):
    invoice = process(receive(make_pdf(buyer=replace(BUYER, name="Oakhollow Joinery Ltd", tax_id=""))))
    assert "addressed to Oakhollow Joinery Ltd" in invoice.findings.get(code="other_addressee").message
    save_controls(values={"other_names": "Oakhollow Joinery"}, actor=admin)
    assert "other_addressee" not in codes(invoice)
    bill = make_bill()
    assert codes(screened(bill, reading=replace(reading_of(bill), addressee="HARBOUR LANE BAKERY"))) == []
