"""Answering what is new on an invoice, in a real browser and with the real reader."""

import pytest
from playwright.sync_api import expect

from tests.support.bills import make_pdf
from tests.support.invoices import fresh, process, receive, submit, the_supplier
from tests.support.pages import url

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.real_history]


def arrives(**changes):
    the_supplier()
    return process(receive(make_pdf(**changes)))


def submitted(page, invoice):
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    return fresh(invoice)


def test_a_first_invoice_takes_one_key(open_as):
    invoice = arrives()
    page = open_as("reviewer", url("review", invoice))
    expect(page.get_by_text("has been confirmed yet")).to_be_visible()
    expect(page.get_by_role("button", name="Submit")).to_be_focused()
    page.keyboard.press("Enter")
    assert submitted(page, invoice).state == "awaiting_approval"


def test_a_new_sentence_is_marked_on_the_page_and_one_key_accepts_it(open_as):
    submit(arrives())
    invoice = arrives(note="Our yard is closed on Friday.")
    page = open_as("reviewer", url("review", invoice))
    expect(page.locator(".mark.doubt")).to_have_text("New wording")
    expect(page.get_by_label("No effect on payment")).to_be_focused()
    page.keyboard.press("Control+Enter")
    assert submitted(page, invoice).round.snapshot.payment_method == "transfer"
    assert arrives(note="Our yard is closed on Friday.").state == "awaiting_approval"


def test_a_meaning_shows_its_effect_and_can_be_taken_back(open_as):
    submit(arrives())
    invoice = arrives(note="Lunas, terima kasih.")
    page = open_as("reviewer", url("review", invoice))
    page.get_by_label("Already paid").check()
    expect(page.locator("#notes-amount_due")).to_contain_text("Will be saved as 0.00")
    page.get_by_label("Not by transfer: card").check()
    expect(page.locator("#notes-payment_method")).to_contain_text("Will be saved as Card")
    page.keyboard.press("Control+Enter")
    snapshot = submitted(page, invoice).round.snapshot
    assert (snapshot.payment_method, snapshot.amount_to_pay) == ("card", 120)


def test_pressing_enter_never_answers_whether_a_correction_replaces(open_as):
    original = submit(arrives())
    invoice = arrives(note=f"This invoice replaces invoice {original.invoice_number}.")
    page = open_as("reviewer", url("review", invoice))
    expect(page.get_by_label("It replaces")).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Saved, but not submitted")).to_be_visible()
    page.get_by_label("It replaces").check()
    page.get_by_role("button", name="Submit").click()
    assert submitted(page, original).failure_reason == "cancelled"


def test_paying_a_direct_debit_by_transfer_asks_why(open_as):
    invoice = arrives(note="The amount will be collected by direct debit.")
    page = open_as("reviewer", url("review", invoice))
    page.get_by_label("Pay it by transfer").check()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Why: not paid by transfer")).to_be_focused()
    page.keyboard.type("The mandate has ended.")
    page.get_by_role("button", name="Submit").click()
    assert submitted(page, invoice).round.snapshot.payment_method == "transfer"
