"""Totals, what is left to pay, and the currency."""

import pytest

from tests.extraction.sketches import (
    TOTALS,
    confident,
    invoice,
    read_sketch,
    values,
)


@pytest.mark.parametrize(
    ("printed", "total"),
    [
        ("64,50", "64.50"),
        ("1.190,00", "1190.00"),
        ("1,190.00", "1190.00"),
        ("12'340.50", "12340.50"),
        ("1 190,00", "1190.00"),
        ("12.100,-", "12100.00"),
        ("6,54,321.00", "654321.00"),
        ("(119.00)", "119.00"),
    ],
)
def test_a_total_is_read_in_any_notation(printed, total):
    assert read_sketch(invoice(items="", totals=f"Total EUR      {printed}")).value("total") == total


@pytest.mark.parametrize(
    ("rows", "due", "is_sure"),
    [
        ("Deposit paid|-50.00\nBalance due|70.00", "70.00", True),
        ("Previous balance|500.00\nAmount due|620.00", "620.00", False),
        ("Amount paid|120.00", "0.00", True),
        ("Commission|-18.00\nAmount payable|102.00", "102.00", True),
        ("If paid by 24 March 2026|117.60", None, True),
        ("Amount due|95.00", "95.00", False),
    ],
)
def test_the_total_and_the_amount_due_are_kept_apart(rows, due, is_sure):
    lines = "".join(f"\n{'':25}{row.split('|')[0]:28}{row.split('|')[1]}" for row in rows.split("\n"))
    reading = read_sketch(invoice(totals=TOTALS + lines))
    assert (*values(reading, "total", "amount_due"), confident(reading)) == ("120.00", due, is_sure)


def test_an_invoice_for_a_deposit_is_not_taken_for_paid():
    reading = read_sketch(invoice(items="Deposit          120.00", totals="Total          £120.00"))
    assert values(reading, "total", "amount_due") == ("120.00", None)


def test_a_paid_stamp_leaves_nothing_due_and_asks_for_a_look():
    reading = read_sketch(invoice(foot="^PAID"))
    assert (*values(reading, "total", "amount_due"), confident(reading)) == ("120.00", "0.00", False)


def test_what_a_deposit_leaves_is_not_confidently_the_total():
    rows = "Subtotal          £100.00\nLess deposit      £30.00\nBalance due       £70.00"
    reading = read_sketch(invoice(totals=rows))
    assert reading.value("total") == "100.00" or not confident(reading)


@pytest.mark.parametrize(
    "totals",
    [
        "Net          VAT          Total\n100.00       20.00        £120.00",
        f"Carried forward          100.00\n~\nBrought forward          100.00\n{TOTALS}",
        f"{TOTALS}\n~\n{invoice(title='^Invoice (copy)')}",
        "Rate      Net        VAT        Gross\n25%       75.00      18.75      93.75\n"
        "5%        25.00      1.25       26.25\nTotal     100.00     20.00      £120.00",
        "Subtotal       100.00\nCGST 10%       10.00\nSGST 10%       10.00\nTotal          £120.00",
        "Tutar          100.00\nKDV 20%        20.00\nToplam         £120.00",
    ],
    ids=["under labels", "later page", "with a copy", "grid of rates", "two taxes", "unknown words"],
)
def test_there_is_one_right_total_however_it_is_set_out(totals):
    reading = read_sketch(invoice(totals=totals))
    assert values(reading, "tax", "total") == ("20.00", "120.00")
    assert not reading.several_invoices


def test_stated_charges_become_the_adjustment():
    rows = "Subtotal   100.00\nDiscount   10.00\nShipping   4.95\nVAT        18.00\nTotal      £112.95"
    reading = read_sketch(invoice(totals=rows))
    assert (reading.adjustment, confident(reading)) == ("-5.05", True)


def test_sums_that_disagree_are_reported_as_printed():
    reading = read_sketch(invoice(totals=TOTALS.replace("£120.00", "£150.00")))
    assert values(reading, "subtotal", "tax", "total") == ("100.00", "20.00", "150.00")
    assert not confident(reading)


@pytest.mark.parametrize(
    ("address", "sign", "currency", "is_sure"),
    [
        ("Dayton, OH 45402", "$", "USD", True),
        ("Toronto, ON M5K 1E7", "$", "CAD", True),
        ("Sydney NSW 2000", "$", "AUD", True),
        ("Toronto, ON M5K 1E7", "US$", "USD", True),
        ("0150 Oslo, Norway", "kr ", "NOK", True),
        ("Leeds LS1 4AB", "", "GBP", False),
    ],
)
def test_a_shared_currency_sign_is_settled_by_the_country(address, sign, currency, is_sure):
    sketch = invoice(supplier=f"^Acme Widgets Ltd\n{address}", customer="", totals=TOTALS.replace("£", sign))
    field = read_sketch(sketch).fields["currency"]
    assert (field.value, field.confidence > 0.9) == (currency, is_sure)


def test_a_word_that_is_also_a_currency_code_does_not_confidently_become_the_currency():
    items = "CAD drawings for the new shed          $100.00"
    sketch = invoice(supplier="^Acme Widgets Ltd", customer="", items=items, totals=TOTALS.replace("£", "$"))
    reading = read_sketch(sketch)
    assert reading.value("currency") == "USD" or not confident(reading)


def test_a_slanting_paid_stamp_counts_too():
    def decorate(canvas):
        canvas.rotate(30)
        canvas.setFont("Helvetica", 50)
        canvas.drawString(500, 300, "PAID")

    reading = read_sketch(invoice(), decorate=decorate)
    assert (reading.value("amount_due"), confident(reading)) == ("0.00", False)


def test_a_currency_that_is_spelt_out_outranks_the_country():
    sketch = invoice(
        supplier="^Acme Pty Ltd\nSydney NSW 2000",
        totals=TOTALS.replace("£", "$"),
        foot="All amounts are in US dollars.",
    )
    assert read_sketch(sketch).value("currency") == "USD"
