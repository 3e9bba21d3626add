"""From first run to `payment_ready`, with a real server, worker, mailbox and browser."""

from playwright.sync_api import expect

from tests.browser.conftest import sign_in
from tests.support.bills import BUYER, SELLER, make_pdf
from tests.support.people import PASSWORD
from tests.support.servers import make_mail


def set_up(page, link):
    page.goto(link)
    page.get_by_label("User name").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Company name").fill(BUYER.name)
    page.get_by_role("button", name="Set up InvoiceFlow").click()


def add_person(page, name, role):
    page.get_by_role("link", name="Add a user").click()
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label(role, exact=True).check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text(f"@{name}")).to_be_visible()


def connect_mailbox(page, dovecot):
    page.get_by_role("link", name="Mailboxes").click()
    page.get_by_role("link", name="Connect a mailbox").click()
    page.get_by_label("IMAP server").fill(dovecot.host)
    page.get_by_label("Port").fill(str(dovecot.port))
    page.get_by_label("Encryption").select_option("none")
    page.get_by_label("User name").fill(dovecot.username)
    page.get_by_label("Password", exact=True).fill("not the password")
    page.get_by_label("Start date").fill("")
    page.get_by_role("button", name="Test and save").click()
    expect(page.get_by_text("refused the user name or password")).to_be_visible()
    page.get_by_label("Password", exact=True).fill(dovecot.password)
    page.get_by_role("button", name="Test and save").click()
    expect(page.get_by_text("Working")).to_be_visible()


def test_a_mailed_invoice_is_read_corrected_approved_and_ready_to_pay(served, dovecot, new_page):
    dovecot.deliver(make_mail({"invoice.pdf": make_pdf(number="INV-4242", po_number="")}))
    admin = new_page()
    set_up(admin, served.setup_link)
    admin.get_by_role("link", name="Add your users").click()
    add_person(admin, "rita", "Reviewer")
    add_person(admin, "max", "Manager")
    reviewer = sign_in(new_page(), served.url, "rita")
    connect_mailbox(admin, dovecot)

    reviewer.get_by_role("link", name="Start reviewing").click(timeout=90_000)  # The page updates itself.
    expect(reviewer.get_by_label("Invoice number")).to_have_value("INV-4242")
    expect(reviewer.get_by_alt_text("Page 1")).not_to_have_js_property("naturalWidth", 0)
    reviewer.get_by_label("Add as a new supplier").check()
    reviewer.get_by_label("Purchase order", exact=True).fill("PO-88")
    for confirmation in reviewer.get_by_label("This is correct").all():
        confirmation.check()
    reviewer.get_by_role("button", name="Submit").click()
    expect(reviewer.get_by_text("Nothing to review")).to_be_visible()

    manager = sign_in(new_page(), served.url, "max")
    manager.get_by_role("link", name=SELLER.name).first.click()
    expect(manager.get_by_text("120.00 EUR")).to_be_visible()
    manager.get_by_role("button", name="Approve").click()

    expect(manager.get_by_text("Ready to pay")).to_be_visible()
    steps = [
        "max approved the invoice",
        "rita submitted the invoice",
        "rita reviewed the invoice",
        "sent the invoice to review",
        "read the invoice",
        "received the invoice",
    ]
    expect(manager.locator(".timeline > li")).to_contain_text(steps)
    expect(manager.locator(".timeline ins")).to_have_text("PO-88")
    assert [invoice["state"] for invoice in served.invoices()] == ["payment_ready"]
    assert served.run("verify_audit").returncode == 0
