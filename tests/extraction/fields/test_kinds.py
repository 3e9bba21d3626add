"""Invoices, credit notes and what is neither."""

import pytest

from extraction.document import Page
from extraction.hints import Hints
from extraction.reader import reread
from extraction.reading import Kind, Reading
from tests.extraction.sketches import ITEMS, TOTALS, confident, invoice, read_sketch, values


@pytest.mark.parametrize(
    ("title", "heading", "totals"),
    [
        ("^Credit Note", "Credit note no: C-7\nInvoice No: 1042\nDate: 14 March 2026", TOTALS),
        ("^Credit Note C-7", "Date: 14 March 2026\nCredit for invoice 1042 of 2 March 2026", TOTALS),
        ("^CREDIT\n^NOTE", "Number: C-7\nDate: 14 March 2026", TOTALS),
        ("^Invoice", "Invoice No: C-7\nDate: 14 March 2026", "Total          -£120.00"),
    ],
)
def test_a_credit_note_has_its_own_number_and_a_positive_total(title, heading, totals):
    reading = read_sketch(invoice(title=title, heading=heading, totals=totals))
    assert reading.kind is Kind.CREDIT_NOTE
    assert values(reading, "invoice_number", "invoice_date", "total") == ("C-7", "2026-03-14", "120.00")


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Quotation", "a quote"),
        ("Purchase Order", "an order"),
        ("Pro forma invoice", "a pro forma invoice"),
        ("Statement", "a statement of account"),
        ("Payment reminder", "a payment reminder"),
        ("Remittance advice", "a remittance advice"),
        ("Lieferschein", "a delivery note"),
    ],
)
def test_other_documents_are_not_payable_and_say_why(title, name):
    reading = read_sketch(invoice(title=f"^{title}", heading="No: 1042\nDate: 14 March 2026"))
    assert (reading.kind, reading.kind_reason) == (Kind.OTHER, f"The document looks like {name}.")
    assert reading.kind_confidence > 0.9


def test_a_letter_is_no_invoice():
    reading = read_sketch(invoice(title="", heading="Dear Ms Price,", items="We have moved.", totals=""))
    assert (reading.kind, reading.kind_confidence > 0.9) == (Kind.OTHER, True)


def test_a_disclaimer_in_the_small_print_sends_an_invoice_to_review():
    reading = read_sketch(invoice(foot="This is not a tax invoice."))
    assert "pro forma" in reading.kind_reason
    assert not confident(reading)


def test_a_letter_spaced_title_is_read():
    assert read_sketch(invoice(title="^C R E D I T  N O T E")).kind is Kind.CREDIT_NOTE


def test_a_blank_page_is_no_invoice():
    reading = reread(Reading(Kind.OTHER, 0, pages=(Page(1, 595, 842, ()),)), Hints())
    assert (reading.kind, reading.fields) == (Kind.OTHER, {})


@pytest.mark.parametrize(
    ("parts", "kind"),
    [
        ({"foot": "Invoice type code: 381"}, Kind.CREDIT_NOTE),
        ({"foot": "Tipologia documento: TD04"}, Kind.CREDIT_NOTE),
        ({"title": "^Overview", "foot": "Invoice type code: 384"}, Kind.INVOICE),
        ({"title": "^Delivery note / Invoice"}, Kind.INVOICE),
        ({"title": "^Gutschrift", "foot": "Für die von Ihnen erbrachten Leistungen."}, Kind.INVOICE),
        ({"title": "", "items": f"~\n^Credit note\n\n{ITEMS}"}, Kind.CREDIT_NOTE),
        ({"title": "", "items": "", "foot": "A reminder fee has been added."}, Kind.OTHER),
    ],
)
def test_the_kind_follows_from_more_than_the_heading(parts, kind):
    assert read_sketch(invoice(**parts)).kind is kind
