"""A general table of bills for any ledger, as CSV or XLSX."""

from collections.abc import Iterator, Sequence

from reviews.core.spreadsheet import csv_lines, xlsx_chunks
from reviews.ledger.formats.base import Bill, LedgerFile, LedgerFormat

_HEADER = (
    "Id,Kind,Supplier,Invoice number,Invoice date,Due date,Purchase order,Currency,Amount with tax,"
    "Account,Account name,Cost centre,Cost centre name,Tax code,Tax code name,Tax on the invoice"
).split(",")


class GeneralCsv(LedgerFormat):
    name = "csv"
    label = "General CSV"

    def write(self, bills: Sequence[Bill]) -> LedgerFile:
        return LedgerFile(b"".join(csv_lines(_HEADER, _rows(self, bills))), "csv")


class GeneralXlsx(LedgerFormat):
    name = "xlsx"
    label = "General XLSX"
    escapes_formulas = False

    def write(self, bills: Sequence[Bill]) -> LedgerFile:
        return LedgerFile(b"".join(xlsx_chunks(_HEADER, _rows(self, bills))), "xlsx")


def _rows(ledger_format: LedgerFormat, bills: Sequence[Bill]) -> Iterator[Sequence[object]]:
    for bill in bills:
        kind = "Credit note" if bill.is_credit_note else "Invoice"
        head = (bill.invoice_id, kind, bill.supplier, bill.number, bill.invoice_date, bill.due_date)
        for position, line in enumerate(ledger_format.coded_lines(bill)):
            codes = (line.account, line.account_name, line.cost_centre, line.cost_centre_name)
            tax = None if position else bill.tax  # On the first line only, so that the column can be summed.
            taxes = (line.tax_code, line.tax_code_name, tax)
            yield *head, bill.po_number, bill.currency, line.amount, *codes, *taxes
