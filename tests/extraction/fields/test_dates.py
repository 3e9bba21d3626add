"""The order of day and month, and the due date."""

import pytest
from reportlab.lib.pagesizes import LETTER

from extraction.hints import Buyer, Hints
from tests.extraction.sketches import TOTALS, confident, invoice, read_sketch, values


def undated(lines, supplier="^Acme Widgets"):
    heading = f"Invoice No: 1042\nDate: 05/03/26\n{lines}"
    return invoice(supplier=supplier, heading=heading, customer="", totals=TOTALS.replace("£", "$"))


def test_a_date_with_no_clue_to_its_order_goes_to_review_with_both_readings():
    reading = read_sketch(undated(""))
    field = reading.fields["invoice_date"]
    assert {field.value, field.alternatives[0].value} == {"2026-03-05", "2026-05-03"}
    assert "other way round" in field.reason
    assert not confident(reading)


@pytest.mark.parametrize(
    ("lines", "day"),
    [
        ("Delivery date: 27/02/26", "2026-03-05"),
        ("Delivery date: 04/27/26", "2026-05-03"),
        ("Due date: 04/04/26\nTerms: Net 30", "2026-03-05"),
        ("Due date: 06/02/26\nTerms: Net 30", "2026-05-03"),
    ],
)
def test_other_dates_and_the_terms_settle_the_order(lines, day):
    field = read_sketch(undated(lines)).fields["invoice_date"]
    assert (field.value, field.confidence > 0.9) == (day, True)


@pytest.mark.parametrize(
    ("terms", "due"),
    [
        ("Payment terms: Net 30", "2026-04-13"),
        ("Payable within 10 days less 2% discount, 30 days net", "2026-04-13"),
        ("Due on receipt", "2026-03-14"),
        ("Terms: 30 days end of month", None),
        ("Please tell us of any errors within 10 days.", None),
        ("Terms: Net 30\nHorizon 14 April 2026", None),
        ("Goods may be returned within 14 days.", None),
    ],
)
def test_a_due_date_follows_only_from_plain_terms(terms, due):
    assert read_sketch(invoice(foot=terms)).value("due_date") == due


def test_an_address_settles_the_order_only_with_a_second_sign():
    american = undated("", "^Acme Widgets\n12 Elm Street\nDayton, OH 45402\nTel 937-555-0100")
    readings = (
        read_sketch(american, paper=LETTER),
        read_sketch(american.replace("05/03/26", "5/3/26"), paper=LETTER),
        read_sketch(american, Hints(Buyer(currency="USD")), paper=LETTER),
    )
    assert {reading.value("invoice_date") for reading in readings} == {"2026-05-03"}
    assert list(map(confident, readings)) == [False, True, True]


def test_english_with_slashes_is_day_first_for_sure_only_where_english_is_spoken():
    british = invoice(heading="Invoice No: 1042\nDate: 05/03/26", customer="Bill to:\nHarbour Tools Ltd")
    belgian = british.replace("Leeds LS1 4AB", "1000 Brussels, Belgium").replace("£", "€")
    readings = (read_sketch(british), read_sketch(belgian))
    assert {reading.value("invoice_date") for reading in readings} == {"2026-03-05"}
    assert list(map(confident, readings)) == [True, False]


def test_a_credit_note_is_not_dated_as_the_invoice_that_it_credits():
    heading = "Number: C-7\nDate: 28 March 2026\nInvoice date: 14 March 2026"
    assert read_sketch(invoice(title="^Credit Note", heading=heading)).value("invoice_date") == "2026-03-28"


def test_a_small_label_may_stand_under_its_date():
    def decorate(canvas):
        for row, text in enumerate(("14 March 2026", "Invoice date", "13 April 2026", "Due date")):
            canvas.setFont("Helvetica", 7 if row % 2 else 10)
            canvas.drawString(400, 760 - 11 * row, text)

    reading = read_sketch(invoice(heading="Invoice No: 1042"), decorate=decorate)
    assert values(reading, "invoice_date", "due_date") == ("2026-03-14", "2026-04-13")


def test_a_date_may_break_across_the_lines_of_running_text():
    heading = "Invoice No: 1042, Due date: Dec. 22, 2026, Invoice date: Dec. 7,\n2026, Customer No: 55"
    assert read_sketch(invoice(heading=heading)).value("invoice_date") == "2026-12-07"
