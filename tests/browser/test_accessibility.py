"""Every kind of page passes axe-core and fits its screen, with long and non-Latin names on it."""

import io

import pytest
from axe_playwright_python.sync_playwright import Axe

from reviews.accounts.models import Role
from reviews.coding.rules import CodingSplit
from reviews.intake.models import Mail
from reviews.intake.services import intake
from reviews.invoices.models import Source, State
from reviews.suppliers.services import suppliers
from tests.browser.conftest import sign_in
from tests.support.bills import STRANGER, make_bill, make_pdf
from tests.support.invoices import correct, export, invoice_in, screened, submit
from tests.support.pages import url
from tests.support.people import make_user, the
from tests.support.policies import add_codes, add_group, add_rule, set_usual
from tests.support.servers import make_mail

LONG_NAME = (
    "株式会社東京国際精密機械製作所 شركة الخليج Donaudampfschifffahrtsgesellschaftskapitänswitwenrentenkasse"
)
PLAIN_PAGES = """
    home invoices upload approvals failures payments suppliers mails notices dashboard audit settings people
    add_person mailboxes outgoing_mail thresholds model_settings approval_rules ledger_codes delegations
    orders imports controls account sign_in_settings
    paying_accounts ledger month_end webhooks status api_tokens
"""


@pytest.fixture
def addresses(transactional_db):
    add_codes()
    set_usual(CodingSplit("5000", "WORKS"))
    add_rule(None, add_group(LONG_NAME[:100], the("manager")), currency="JPY", name=LONG_NAME[:100])
    add_rule(None, currency="EUR")
    for state in State:
        invoice_in(state)
    supplier = suppliers.save(values={"name": LONG_NAME}, actor=the("reviewer"))
    doubtful, waived = (
        screened(make_bill(supplier=STRANGER, po_number=""), supplier_name=LONG_NAME, unsure=unsure)
        for unsure in (["total"], [])
    )
    waived = submit(correct(correct(waived, invoice_number="7" * 60), waive=LONG_NAME))
    mail = make_mail({"a.pdf": make_pdf()}, subject=LONG_NAME)
    intake.receive(file=io.BytesIO(mail), name="a.eml", source=Source.UPLOAD)
    rows = {"review": doubtful, "approve": waived, "invoice": waived, "supplier": supplier}
    rows |= {"mail": Mail.objects.get(), "payment_run": export(invoice_in("payment_ready"))}
    return [*map(url, PLAIN_PAGES.split()), *(url(name, row) for name, row in rows.items())]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_no_page_has_a_serious_fault_or_overflows(addresses, live_server, new_page, scheme, width):
    make_user("everyone", *Role.values, first_name=LONG_NAME)
    page = new_page(base_url=live_server.url, color_scheme=scheme, viewport={"width": width, "height": 900})
    sign_in(page, live_server.url, "everyone")
    faults = []
    for address in addresses:
        page.goto(address)
        violations = (
            Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        )
        serious = [v for v in violations if v["impact"] in ("serious", "critical")]
        faults += [(address, v["id"], v["nodes"][0]["html"]) for v in serious]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((address, "overflows"))
    assert faults == []
