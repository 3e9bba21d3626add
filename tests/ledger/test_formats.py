"""Ledger file formats, and the XLSX writer."""

import io
import tracemalloc
import zipfile
from collections import Counter
from dataclasses import replace
from datetime import date
from decimal import Decimal
from random import Random

import openpyxl
import pytest

from reviews.core.spreadsheet import xlsx_chunks
from reviews.ledger.formats.base import Bill, BillLine, ExportOptions
from reviews.ledger.formats.registry import get_ledger_format
from tests.support.ledger import csv_rows

LINE = BillLine(Decimal("120.00"), "5000", "Paper", "WORKS", "Workshop", "S20", "Standard")
BILL = Bill(7, False, "Acme Ltd", "42", date(2026, 3, 4), date(2026, 4, 5), "PO-1", "EUR", None, (LINE,))
XERO, QUICKBOOKS = ExportOptions("xero"), ExportOptions("quickbooks", "mdy")


def write(bills, options):
    return get_ledger_format(options).write(bills)


def left_out_because(bill, options):
    return get_ledger_format(options).check_bill(bill)


def remarks(bill, options):
    return get_ledger_format(options).remarks(bill)


def sheet_of(rows):
    return openpyxl.load_workbook(io.BytesIO(b"".join(xlsx_chunks(list("ABCDEFG"), rows)))).active


def files(bills, options):
    file = write(bills, options)
    if file.extension == "csv":
        return [csv_rows(file.content)]
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        assert len(archive.namelist()) == file.parts
        return [csv_rows(archive.read(name)) for name in archive.namelist()]


def test_a_xero_line_has_the_templates_columns():
    ((row,),) = files([BILL], XERO)
    assert len(row) == 26
    assert {name: value for name, value in row.items() if value} == {
        "*ContactName": "Acme Ltd",
        "*InvoiceNumber": "42",
        "*InvoiceDate": "04/03/2026",
        "*DueDate": "05/04/2026",
        "Total": "120.00",
        "Description": "InvoiceFlow #7, 42, order PO-1, Workshop",
        "*Quantity": "1",
        "*UnitAmount": "120.00",
        "*AccountCode": "5000",
        "*TaxType": "S20",
        "TrackingName1": "Cost centre",
        "TrackingOption1": "WORKS",
        "Currency": "EUR",
    }


def test_quickbooks_repeats_the_head_on_each_line_and_shortens_long_numbers_apart():
    long = replace(BILL, number="NORTH-2026-000000000000042", due_date=None, lines=(LINE, LINE))
    other = replace(long, invoice_id=8, number="SOUTH-2026-000000000000042", lines=(LINE,))
    (rows,) = files([long, other, replace(BILL, number="9" * 21)], QUICKBOOKS)
    assert rows[0] == rows[1]
    assert [row["Bill no."] for row in rows[1:]] == [
        "026-000000000000042~7",
        "026-000000000000042~8",
        "9" * 21,
    ]
    assert rows[0]["Bill Date"] == rows[0]["Due Date"] == "03/04/2026"
    assert long.number in rows[0]["Line Description"]
    assert len(list(remarks(long, QUICKBOOKS))) == 2


@pytest.mark.parametrize(
    ("options", "number", "amount", "most_bills", "most_rows"),
    [(XERO, "*InvoiceNumber", "*UnitAmount", 500, 500), (QUICKBOOKS, "Bill no.", "Line Amount", 100, 1000)],
)
def test_files_keep_the_limits_and_never_merge_or_divide_a_bill(
    options, number, amount, most_bills, most_rows
):
    rng = Random(1)
    bills = [
        replace(
            BILL,
            supplier=f"Supplier {position}",
            number=f"{rng.choice('Aa')}{rng.randrange(300)}",
            currency=rng.choice(["EUR", "EUR", "USD"]),
            lines=(LINE,) * rng.choice([1] * 12 + [2, 50]),
        )
        for position in range(700)
    ]
    found = []
    for rows in files(bills, options):
        in_file = Counter((row.get("Supplier") or row["*ContactName"], row[number].lower()) for row in rows)
        assert len({number for _, number in in_file}) == len(in_file) <= most_bills
        assert len(rows) <= most_rows
        assert options is XERO or len({row["Currency"] for row in rows}) == 1
        assert {row[amount] for row in rows} == {"120.00"}
        found += [(supplier, lines) for (supplier, _), lines in in_file.items()]
    assert sorted(found) == sorted((bill.supplier, len(bill.lines)) for bill in bills)
    plain = [replace(BILL, number=str(position)) for position in range(most_bills + 1)]
    assert [len(rows) for rows in files(plain, options)] == [most_bills, 1]


def test_what_a_ledger_cannot_take_is_left_out_with_a_reason():
    uncoded = replace(BILL, lines=(LINE, BillLine(Decimal(1))))
    assert "credit notes" in left_out_because(replace(BILL, is_credit_note=True), QUICKBOOKS)
    assert "a date" in left_out_because(replace(BILL, invoice_date=None), XERO)
    assert "an account" in left_out_because(uncoded, QUICKBOOKS)
    assert "tax code" in left_out_because(uncoded, replace(XERO, account="9999"))
    assert not left_out_because(uncoded, ExportOptions("csv"))
    filling = replace(XERO, account="9999", tax_code="None")
    assert not left_out_because(uncoded, filling)
    (rows,) = files([uncoded], filling)
    assert [(row["*AccountCode"], row["*TaxType"]) for row in rows] == [("5000", "S20"), ("9999", "None")]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1"])
def test_no_cell_can_run_as_a_formula(text):
    bill = replace(
        BILL, supplier=text, number=text, po_number=text, lines=(BillLine(Decimal(5), *[text] * 6),)
    )
    for options in (replace(XERO, tracking_category=text), QUICKBOOKS, ExportOptions("csv")):
        ((row,),) = files([bill], options)
        assert f"'{text}" in row.values()
        assert not any(value.startswith(text) for value in row.values())
        assert "apostrophe" in " ".join(remarks(bill, options))
    sheet = openpyxl.load_workbook(io.BytesIO(write([bill], ExportOptions("xlsx")).content)).active
    assert [(cell.data_type, cell.quotePrefix) for cell in sheet[2] if cell.value == text] == [
        ("s", True)
    ] * 9


def test_a_workbook_keeps_each_kind_of_value():
    rng = Random(1)
    first = [
        7,
        None,
        "<Müller & Söhne>",
        Decimal("-1190.50"),
        Decimal("1.250"),
        date(2026, 3, 4),
        "a\x00\uffff",
    ]
    sheet = sheet_of([first, *([rng.randbytes(100).hex()] for _ in range(2000))])
    assert sheet.max_row == 2002
    assert [cell.value for cell in sheet[2][:5]] == [7, None, "<Müller & Söhne>", -1190.5, 1.25]
    assert [cell.number_format for cell in sheet[2][3:5]] == ["#,##0.00", "#,##0.000"]
    assert sheet["F2"].value.date() == date(2026, 3, 4)


def test_a_workbook_takes_no_text_for_a_link_a_number_or_markup():
    texts = ["https://example.com/", "mailto:a@example.com", "{=1+1}", "007", "<r><t>a</t></r>"]
    cells = sheet_of([texts])[2][:5]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(t, "s", None) for t in texts]


def test_a_large_workbook_is_never_held_in_memory():
    rng = Random(1)
    rows = ([rng.randbytes(2000).hex()] for _ in range(2000))
    tracemalloc.start()
    try:
        size = sum(map(len, xlsx_chunks(["A"], rows)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < size / 2
