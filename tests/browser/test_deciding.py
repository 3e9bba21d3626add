"""Approving on a phone, retrying a failure, and uploading, in a real browser."""

import pytest
from playwright.sync_api import expect

from reviews.intake.models import OutgoingServer
from reviews.invoices.models import Invoice
from reviews.notifications.models import Delivery
from reviews.processing.models import Stage
from tests.support.bills import make_pdf
from tests.support.invoices import fresh, invoice_in, process, reader_gives, receive, run
from tests.support.pages import url
from tests.support.people import PASSWORD

pytestmark = pytest.mark.django_db(transaction=True)
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}


def test_a_manager_follows_the_mail_and_approves_with_one_tap(live_server, new_page, settings, manager):
    settings.SITE_URL = live_server.url
    OutgoingServer.objects.create(host="localhost", port=25, sender="ap@example.com")  # No worker sends it.
    invoice = invoice_in("awaiting_approval")
    page = new_page(**PHONE)
    page.goto(Delivery.objects.get(recipient=manager.email).body.split()[-1])
    page.get_by_label("User name").fill("manager")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").tap()

    approve = page.get_by_role("button", name="Approve")
    for needed in (page.get_by_text("120.00 EUR"), page.get_by_text("GB33 BUKB"), approve):
        expect(needed).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    approve.tap()

    expect(page.get_by_text("Ready to pay")).to_be_visible()
    assert fresh(invoice).state == "payment_ready"


def test_an_admin_retries_a_failure_and_sees_it_move(open_as, supplier):
    with reader_gives(ZeroDivisionError()):
        invoice = run(receive(make_pdf(po_number="")), Stage.READ)
    page = open_as("admin", url("failures"))
    expect(page.get_by_text("ZeroDivisionError")).to_be_visible()

    page.get_by_role("button", name="Retry", exact=True).click()
    expect(page.get_by_text("No open failures")).to_be_visible()
    page.goto(url("invoices"))
    expect(page.locator("tbody")).to_contain_text("Being read")
    process(invoice)

    expect(page.locator("tbody")).to_contain_text("Needs review")


def test_a_file_dropped_on_any_page_is_received(open_as):
    page = open_as("reviewer", url("suppliers"))
    make_transfer = """bytes => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], "dropped.pdf"));
        return transfer;
    }"""
    data = make_pdf()

    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(make_transfer, list(data))})

    expect(page.get_by_role("heading", name="dropped.pdf")).to_be_visible()
    assert Invoice.objects.get().document.read() == data


def test_a_comment_offers_people_to_mention(open_as, payer):
    page = open_as("reviewer", url("invoice", invoice_in("needs_review")))
    page.get_by_label("Comment", exact=True).fill("Over to you, @pay")
    page.get_by_role("button", name="payer").click()
    page.get_by_role("button", name="Comment").click()

    expect(page.locator(".timeline")).to_contain_text("Over to you, @payer")
    assert payer.notices.filter(text__contains="mentioned you").exists()
