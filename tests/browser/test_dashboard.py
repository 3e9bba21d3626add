"""The dashboard, thresholds and audit pages in Chromium, under the content security policy."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from reviews.companies.models import Company
from reviews.suppliers.models import Supplier
from tests.support.invoices import correct, screened, submit
from tests.support.people import PASSWORD


@pytest.fixture
def page(page, live_server, admin):
    submit(correct(screened(unsure=["invoice_number"]), invoice_number="FIXED-1"))
    screened()
    page.goto(f"{live_server.url}/login/?next=/settings/reading/")
    page.fill("[name=username]", admin.username)
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{live_server.url}/settings/reading/")
    return page


def test_the_effect_follows_the_typing_and_survives_a_look_at_the_invoices(page):
    page.get_by_label("Key fields").fill("30")
    expect(page.locator("#effect")).to_contain_text("1 more")
    page.get_by_role("link", name="1 invoice").click()
    expect(page.locator("tbody")).to_contain_text("FIXED-1")
    page.get_by_role("link", name="Thresholds").click()
    expect(page.get_by_label("Key fields")).to_have_value("30")
    assert Company.load().key_confidence == 90

    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The settings are saved.")).to_be_visible()
    assert Company.load().key_confidence == 30


def test_the_pages_fit_a_phone_and_axe_finds_nothing(page, live_server):
    Supplier.objects.update(name="株式会社" + "Donaudampfschifffahrt" * 5)
    page.set_viewport_size({"width": 390, "height": 844})
    for path in ("dashboard/", "audit/", "audit/evidence/", "settings/reading/?key_confidence=30"):
        page.goto(f"{live_server.url}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        assert [violation["id"] for violation in Axe().run(page).response["violations"]] == [], path
