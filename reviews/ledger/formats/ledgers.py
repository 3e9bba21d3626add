"""Approved bills as files for a ledger: Xero, QuickBooks Online, and a general table as CSV or XLSX."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from reviews.core.spreadsheet import csv_lines, looks_like_formula
from reviews.core.workbook import xlsx_chunks

XERO, QUICKBOOKS = "xero", "quickbooks"
FORMATS = {
    XERO: "Xero bills",
    QUICKBOOKS: "QuickBooks Online bills",
    "csv": "General CSV",
    "xlsx": "General XLSX",
}
DATE_ORDERS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%Y-%m-%d"}
LONGEST_QUICKBOOKS_NUMBER = 21

Row = Sequence[object]


@dataclass(frozen=True, slots=True)
class ExportOptions:
    """It is stored, so an attribute added later needs a default."""

    format: str = "csv"
    date_order: str = "dmy"
    account: str = ""  # For a line that was approved without one.
    tax_code: str = ""  # Likewise.
    tracking_category: str = "Cost centre"  # What Xero calls the category that holds the cost centres.

    @property
    def is_general(self) -> bool:
        return self.format not in _IMPORTERS


@dataclass(frozen=True, slots=True)
class BillLine:
    amount: Decimal  # With tax, and negative on a credit note.
    account: str = ""
    account_name: str = ""
    cost_centre: str = ""
    cost_centre_name: str = ""
    tax_code: str = ""
    tax_code_name: str = ""
    tax: Decimal | None = None  # Its part of the document's tax, once that has been checked.


@dataclass(frozen=True, slots=True)
class Bill:
    invoice_id: int
    is_credit_note: bool
    supplier: str  # As the ledger spells it.
    number: str
    invoice_date: date | None
    due_date: date | None
    po_number: str
    currency: str
    tax: Decimal | None
    lines: tuple[BillLine, ...]

    @property
    def total(self) -> Decimal:
        return sum((line.amount for line in self.lines), Decimal(0))

    @property
    def accounts(self) -> list[str]:
        return list(
            dict.fromkeys(f"{line.account} {line.account_name}" for line in self.lines if line.account)
        )


@dataclass(frozen=True, slots=True)
class LedgerFile:
    content: bytes
    extension: str
    parts: int = 1  # Several come in a zip.


def left_out_because(bill: Bill, options: ExportOptions) -> str:
    """Why the ledger could not take it; empty if it can."""
    if options.is_general:
        return ""
    if bill.is_credit_note and options.format == QUICKBOOKS:
        return "QuickBooks imports no credit notes. Enter it there as a supplier credit."
    if not (bill.number and bill.invoice_date):
        return "The ledger needs a number and a date, and it was approved without one."
    if not (options.account or all(line.account for line in bill.lines)):
        return "It was approved without an account. Choose an account for lines that have none."
    if options.format == XERO and not (options.tax_code or all(line.tax_code for line in bill.lines)):
        return "Xero needs a tax code, and it was approved without one. Choose one for lines that have none."
    return ""


def remarks(bill: Bill, options: ExportOptions) -> Iterator[str]:
    """Where the file will say something other than what was approved."""
    if not all(line.account for line in bill.lines):
        yield f"Uncoded, so it goes to {options.account}." if options.account else "Uncoded."
    if options.tax_code and not all(line.tax_code for line in bill.lines):
        yield f"It gets the tax code {options.tax_code}."
    if not options.is_general and not bill.due_date:
        yield "It has no due date, so its own date is used."
    if (number := _number(bill, options)) != bill.number:
        yield f"Its number is too long, and becomes {number}."
    codes = (code for line in _filled(bill, options).lines for code in (line.account, line.tax_code))
    if options.format != "xlsx" and any(map(looks_like_formula, (bill.supplier, number, *codes))):
        yield "A name, number or code looks like a formula, and gets an apostrophe in front."


def write(bills: Iterable[Bill], options: ExportOptions) -> LedgerFile:
    """Takes only bills that are not left out."""
    bills = [_filled(bill, options) for bill in bills]
    if options.is_general:
        writer = xlsx_chunks if options.format == "xlsx" else csv_lines
        rows = (row for bill in bills for row in _general_rows(bill))
        return LedgerFile(b"".join(writer(_GENERAL_HEADER, rows)), options.format)
    importer = _IMPORTERS[options.format]
    files = [b"".join(csv_lines(importer.header, batch.rows)) for batch in _batches(bills, importer, options)]
    if len(files) == 1:
        return LedgerFile(files[0], "csv")
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for position, content in enumerate(files, 1):
            archive.writestr(f"{options.format}-bills-{position}-of-{len(files)}.csv", content)
    return LedgerFile(buffer.getvalue(), "zip", len(files))


@dataclass(frozen=True, slots=True)
class _Importer:
    header: Sequence[str]
    row: Callable[[Bill, BillLine, ExportOptions], dict[str, object]]
    max_bills: int
    max_rows: int
    mixes_currencies: bool


@dataclass(slots=True)
class _Batch:
    currency: str
    numbers: set[str] = field(default_factory=set)
    rows: list[Row] = field(default_factory=list)


def _batches(bills: Iterable[Bill], importer: _Importer, options: ExportOptions) -> list[_Batch]:
    """A bill stays whole, and no file has a number twice: the ledger would make one bill of the two."""
    batches: list[_Batch] = []
    for bill in bills:
        number = _number(bill, options).strip().casefold()
        currency = "" if importer.mixes_currencies else bill.currency
        for batch in batches:
            has_room = (
                len(batch.numbers) < importer.max_bills
                and len(batch.rows) + len(bill.lines) <= importer.max_rows
            )
            if has_room and batch.currency == currency and number not in batch.numbers:
                break
        else:
            batches.append(batch := _Batch(currency))
        batch.numbers.add(number)
        rows = (importer.row(bill, line, options) for line in bill.lines)
        batch.rows += ([row.get(column, "") for column in importer.header] for row in rows)
    return batches


def _filled(bill: Bill, options: ExportOptions) -> Bill:
    lines = (
        replace(line, account=line.account or options.account, tax_code=line.tax_code or options.tax_code)
        for line in bill.lines
    )
    return replace(bill, lines=tuple(lines))


def _number(bill: Bill, options: ExportOptions) -> str:
    """A long number keeps its end, where numbers differ, and gains the invoice's id to stay unique."""
    if options.format != QUICKBOOKS or len(bill.number) <= LONGEST_QUICKBOOKS_NUMBER:
        return bill.number
    return f"{bill.number}~{bill.invoice_id}"[-LONGEST_QUICKBOOKS_NUMBER:].lstrip("=+-@ ")


def _day(day: date | None, options: ExportOptions) -> str:
    return day.strftime(DATE_ORDERS[options.date_order]) if day else ""


def _description(bill: Bill, line: BillLine) -> str:
    order, centre = bill.po_number and f"order {bill.po_number}", line.cost_centre_name
    return ", ".join(filter(None, [f"InvoiceFlow #{bill.invoice_id}", bill.number, order, centre]))


def _xero_row(bill: Bill, line: BillLine, options: ExportOptions) -> dict[str, object]:
    return {
        "*ContactName": bill.supplier,
        "*InvoiceNumber": bill.number,
        "*InvoiceDate": _day(bill.invoice_date, options),
        "*DueDate": _day(bill.due_date or bill.invoice_date, options),
        "Total": bill.total,
        "Description": _description(bill, line),
        "*Quantity": 1,
        "*UnitAmount": line.amount,
        "*AccountCode": line.account,
        "*TaxType": line.tax_code,
        "TaxAmount": line.tax,
        "TrackingName1": line.cost_centre and options.tracking_category,
        "TrackingOption1": line.cost_centre,
        "Currency": bill.currency,
    }


def _quickbooks_row(bill: Bill, line: BillLine, options: ExportOptions) -> dict[str, object]:
    return {
        "Bill no.": _number(bill, options),
        "Supplier": bill.supplier,
        "Bill Date": _day(bill.invoice_date, options),
        "Due Date": _day(bill.due_date or bill.invoice_date, options),
        "Account": line.account,
        "Line Description": _description(bill, line),
        "Line Amount": line.amount,
        "Line Tax Code": line.tax_code,
        "Line Tax Amount": line.tax,
        "Currency": bill.currency,
    }


def _general_rows(bill: Bill) -> Iterator[Row]:
    kind = "Credit note" if bill.is_credit_note else "Invoice"
    head = (
        bill.invoice_id,
        kind,
        bill.supplier,
        bill.number,
        bill.invoice_date,
        bill.due_date,
        bill.po_number,
    )
    for position, line in enumerate(bill.lines):
        codes = (line.account, line.account_name, line.cost_centre, line.cost_centre_name)
        tax = None if position else bill.tax  # Once, so that the column can be summed.
        yield (*head, bill.currency, line.amount, *codes, line.tax_code, line.tax_code_name, tax)


_GENERAL_HEADER = (
    "Id,Kind,Supplier,Invoice number,Invoice date,Due date,Purchase order,Currency,Amount with tax,"
    "Account,Account name,Cost centre,Cost centre name,Tax code,Tax code name,Tax on the invoice"
).split(",")
_XERO_HEADER = (
    "*ContactName,EmailAddress,POAddressLine1,POAddressLine2,POAddressLine3,POAddressLine4,POCity,PORegion,"
    "POPostalCode,POCountry,*InvoiceNumber,*InvoiceDate,*DueDate,Total,InventoryItemCode,Description,"
    "*Quantity,*UnitAmount,*AccountCode,*TaxType,TaxAmount,TrackingName1,TrackingOption1,TrackingName2,"
    "TrackingOption2,Currency"
).split(",")
_QUICKBOOKS_HEADER = (
    "Bill no.,Supplier,Bill Date,Due Date,Account,Line Description,Line Amount,Line Tax Code,Currency,"
    "Line Tax Amount"
).split(",")
_IMPORTERS = {
    XERO: _Importer(_XERO_HEADER, _xero_row, max_bills=500, max_rows=500, mixes_currencies=True),
    QUICKBOOKS: _Importer(
        _QUICKBOOKS_HEADER, _quickbooks_row, max_bills=100, max_rows=1000, mixes_currencies=False
    ),
}
