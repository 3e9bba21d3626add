"""Splitting an invoice on the workbench, in a real browser."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from reviews.coding.rules import CodingSplit
from reviews.coding.services import coding
from tests.support.bills import SELLER, make_bill
from tests.support.invoices import fresh, screened
from tests.support.pages import url
from tests.support.policies import add_codes, set_usual

pytestmark = pytest.mark.django_db(transaction=True)


def test_the_keys_lead_to_a_required_coding_which_can_be_split(open_as, admin):
    add_codes()
    coding.set_required(is_required=True, actor=admin)
    invoice = screened()
    page = open_as("reviewer", url("review", invoice))
    expect(page.get_by_label("Account", exact=True)).to_be_focused()

    page.keyboard.type("5")
    for account in ("5000", "6000"):
        page.get_by_role("button", name="Split", exact=True).click()
        page.keyboard.type(account)
    page.get_by_label("Remove this split").nth(1).click()
    page.get_by_label("Amount or percentage").first.fill("25%")
    expect(page.get_by_text("30.00 EUR + 90.00 EUR")).to_be_visible()
    page.keyboard.press("Control+Enter")

    expect(page).not_to_have_url(url("review", invoice))
    assert [(p.account, p.amount) for p in fresh(invoice).round.snapshot.coding] == [
        ("5000", 30),
        ("6000", 90),
    ]


def test_naming_the_supplier_fills_in_its_usual_coding(open_as):
    add_codes()
    set_usual(CodingSplit("6000", "WORKS"))
    invoice = screened(make_bill(supplier=replace(SELLER, name="Misread", tax_id="")))
    page = open_as("reviewer", url("review", invoice))
    page.get_by_label("Supplier", exact=True).fill(SELLER.name)
    expect(page.get_by_label("Cost centre")).to_have_value("WORKS")
    page.get_by_label("Supplier", exact=True).fill("Someone else")
    expect(page.get_by_label("Cost centre")).to_have_value("")
