"""Bills in the columns that QuickBooks Online imports."""

from reviews.ledger.formats.base import Bill, BillLine
from reviews.ledger.formats.bill_import import CsvBillImport

_MAX_NUMBER_LENGTH = 21


class QuickBooks(CsvBillImport):
    name = "quickbooks"
    label = "QuickBooks Online bills"
    import_advice = (
        f"{CsvBillImport.import_advice} Map Line Tax Amount if tax is on, and Currency unless the bills are "
        "in your own currency."
    )
    max_bills, max_rows, mixes_currencies = 100, 1000, False
    header = (
        "Bill no.,Supplier,Bill Date,Due Date,Account,Line Description,Line Amount,Line Tax Code,Currency,"
        "Line Tax Amount"
    ).split(",")

    def check_bill(self, bill: Bill) -> str:
        if bill.is_credit_note:
            return "QuickBooks imports no credit notes. Enter this one there as a supplier credit."
        return super().check_bill(bill)

    def bill_number(self, bill: Bill) -> str:
        """A long number keeps its end, where numbers differ, and gains the invoice's id to stay unique."""
        if len(bill.number) <= _MAX_NUMBER_LENGTH:
            return bill.number
        return f"{bill.number}~{bill.invoice_id}"[-_MAX_NUMBER_LENGTH:].lstrip("=+-@ ")

    def row(self, bill: Bill, line: BillLine) -> dict[str, object]:
        return {
            "Bill no.": self.bill_number(bill),
            "Supplier": bill.supplier,
            "Bill Date": self.format_date(bill.invoice_date),
            "Due Date": self.format_date(bill.due_date or bill.invoice_date),
            "Account": line.account,
            "Line Description": self.describe_line(bill, line),
            "Line Amount": line.amount,
            "Line Tax Code": line.tax_code,
            "Line Tax Amount": line.tax,
            "Currency": bill.currency,
        }
