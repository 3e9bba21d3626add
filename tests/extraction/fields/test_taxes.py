"""The tax at each rate, tax that is not charged, a second currency, and tables of discount terms."""

import pytest

from tests.extraction.fields.test_amount_due import read_totals, table
from tests.extraction.sketches import confident, invoice, read_sketch, values

GROSS_ITEMS = """\
Description                       VAT                Amount
Meeting room                      20%                480.00
Power                             5%                 63.00
Papers                            0%                 7.00"""


def taxes(reading):
    return {(line.rate, line.net, line.tax) for line in reading.taxes}


@pytest.mark.parametrize("heading", ["Rate|Net|VAT|Gross", "Kulcs|Alap|Áfa|Érték"])
@pytest.mark.parametrize("columns", [3, 4])
def test_a_grid_of_rates_needs_no_row_of_sums(heading, columns):
    rows = (heading, "0%|7.00|0.00|7.00", "5%|60.00|3.00|63.00", "20%|400.00|80.00|480.00")
    grid = "\n".join("".join(f"{cell:12}" for cell in row.split("|")[:columns]) for row in rows)
    reading = read_totals(f"\n{grid}", sums="Total to pay|£550.00", items=GROSS_ITEMS)
    assert values(reading, "subtotal", "tax", "total") == ("467.00", "83.00", "550.00")
    assert taxes(reading) == {("0", "7.00", "0.00"), ("5", "60.00", "3.00"), ("20", "400.00", "80.00")}
    assert (confident(reading), reading.remarks) == (True, ())


@pytest.mark.parametrize(
    ("sums", "expected"),
    [
        ("VAT 20%|200.00\nTotal|£1,200.00", {("20", "1000.00", "200.00")}),
        ("VAT|200.00\nTotal|£1,200.00", {("20", "1000.00", "200.00")}),
        (
            "VAT 20%|172.00\nVAT 5.5%|7.70\nTotal|£1,179.70",
            {("20", "860.00", "172.00"), ("5.5", "140.00", "7.70")},
        ),
        ("CGST 9%|90.00\nSGST 9%|90.00\nTotal|£1,180.00", {("18", "1000.00", "180.00")}),
        ("VAT 20%|187.31\nTotal|£1,187.31", set()),
    ],
)
def test_rates_are_given_only_when_they_agree_with_the_tax(sums, expected):
    assert taxes(read_totals(sums=f"Subtotal|1,000.00\n{sums}")) == expected


@pytest.mark.parametrize(
    ("label", "foot"),
    [
        ("VAT 20% (reverse charge)", ""),
        ("BTW 20% verlegd", ""),
        ("TVA 20%", "Autoliquidation : TVA de 200.00 due par le preneur."),
        ("USt 20%", "Steuerschuldnerschaft des Leistungsempfängers"),
    ],
)
def test_reverse_charge_shown_for_information_is_no_tax(label, foot):
    reading = read_totals(sums=f"Subtotal|1,000.00\n{label}|200.00\nTotal|£1,000.00", foot=foot)
    assert values(reading, "subtotal", "tax", "total") == ("1000.00", "0.00", "1000.00")
    assert (confident(reading), reading.remarks) == (True, ())


def test_tax_that_the_total_leaves_out_for_no_stated_reason_is_remarked_on():
    reading = read_totals(sums="Subtotal|1,000.00\nVAT 20%|200.00\nTotal|£1,000.00")
    assert (reading.value("tax"), [remark.value for remark in reading.remarks]) == ("0.00", ["200.00"])


def test_tax_that_is_charged_stays_beside_a_note_on_the_reverse_charge():
    reading = read_totals(foot="The reverse charge applies to customers abroad.")
    assert values(reading, "tax", "total") == ("200.00", "1200.00")


@pytest.mark.parametrize(
    "recap",
    [
        "Net PLN      VAT PLN      Gross PLN\n4,300.00     860.00       5,160.00",
        "1 EUR = 4.3000 PLN\nNet|4,300.00\nVAT 20%|860.00\nTotal|5,160.00",
        "Exchange rate 4.3000\nVAT in PLN|860.00",
    ],
)
def test_a_recap_in_a_second_currency_is_not_the_total(recap):
    sums = "Subtotal|1,000.00\nVAT 20%|200.00\nTotal|1,200.00 EUR"
    reading = read_totals(f"\n{recap}\n\nAmount due|1,200.00 EUR", sums)
    assert values(reading, "currency", "subtotal", "tax", "total") == ("EUR", "1000.00", "200.00", "1200.00")
    assert (confident(reading), reading.remarks) == (True, ())


def test_two_totals_in_two_currencies_need_a_review():
    reading = read_totals("Total in EUR|€1,380.00")
    assert (*values(reading, "currency", "total"), confident(reading)) == ("GBP", "1200.00", False)


def test_a_legal_form_is_no_currency():
    reading = read_totals(
        supplier="^Selat Widgets Sdn Bhd", sums="Total|1,000.00", foot="Ringgit one thousand"
    )
    assert reading.value("currency") == "MYR"


@pytest.mark.parametrize(
    "terms",
    [
        "Payable by      Terms           Discount     Amount\n"
        "24.03.2026      3 % discount    36.00        1,164.00\n"
        "03.04.2026      2 % discount    24.00        1,176.00\n"
        "15.04.2026      net             0.00         1,200.00",
        "Skonto      Zahlbar bis      Betrag\n"
        "2,0 %       24.03.2026       1,176.00\n0,0 %       15.04.2026       1,200.00",
        "Due date        24.03.2026      15.04.2026\nDiscount        2%              0%",
        table("Pay by 24.03.2026 with 2% discount|1,176.00\nPay by 15.04.2026|1,200.00"),
    ],
)
def test_the_due_date_in_a_table_of_terms_is_the_net_date(terms):
    reading = read_totals(foot=terms)
    assert (reading.value("due_date"), reading.remarks) == ("2026-04-15", ())
    assert reading.value("amount_due") in (None, "1200.00")


def test_an_amount_that_touches_the_next_column_is_still_a_line():
    items = "Description                       Amount Type\nPallet to York                    100.00Haulage"
    assert [line.amount for line in read_sketch(invoice(items=items)).lines] == ["100.00"]


def test_a_number_in_spaced_groups_keeps_its_last_group():
    reading = read_sketch(invoice(heading="Invoice no. 04 5512 8803 26B7 of 14 March 2026"))
    assert reading.value("invoice_number") == "04 5512 8803 26B7"
