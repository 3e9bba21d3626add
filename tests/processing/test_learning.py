"""What a reviewer confirms is used for the supplier's next invoice, until an admin clears it."""

from datetime import date

import pytest

from reviews.audit.models import Event
from tests.support.bills import SELLER, text_pdf
from tests.support.invoices import correct, process, receive, submit
from tests.support.pages import signed_in, text, url

pytestmark = pytest.mark.slow


def awkward_invoice(number, day):
    """Its number has a label that no vocabulary knows, and its date could be read both ways."""
    lines = [SELLER.name, f"VAT number {SELLER.tax_id}", "INVOICE", "Account no: 99017", f"Docket: {number}"]
    return process(receive(text_pdf(*lines, f"Date: {day}", "Purchase order: PO-1", "Total 120.00 EUR")))


@pytest.fixture
def taught(supplier):
    first = awkward_invoice("K-4410", "03/05/2026")
    truth = {"invoice_number": "K-4410", "invoice_date": date(2026, 3, 5)}
    return submit(correct(first, confirm=[f.field for f in first.findings.all()], **truth))


def test_the_next_invoice_is_read_as_the_reviewer_taught(taught):
    second = awkward_invoice("K-4511", "04/06/2026")
    assert (second.invoice_number, second.invoice_date) == ("K-4511", date(2026, 4, 6))


def test_an_admin_sees_what_was_learned_and_clears_it(taught, admin, supplier):
    client = signed_in(admin)
    assert "Dates give the month before the day." in text(client.get(url("supplier", supplier)))

    client.post(url("forget_lessons", supplier))

    assert not supplier.lessons.exists()
    assert Event.objects.last().action == "forget_lessons"
    assert awkward_invoice("K-4511", "04/06/2026").invoice_date == date(2026, 6, 4)
