"""Bills in the columns of Xero's import template."""

from reviews.ledger.formats.base import Bill, BillLine
from reviews.ledger.formats.bill_import import CsvBillImport


class Xero(CsvBillImport):
    name = "xero"
    label = "Xero bills"
    max_bills, max_rows, mixes_currencies = 500, 500, True
    header = (
        "*ContactName,EmailAddress,POAddressLine1,POAddressLine2,POAddressLine3,POAddressLine4,POCity,"
        "PORegion,POPostalCode,POCountry,*InvoiceNumber,*InvoiceDate,*DueDate,Total,InventoryItemCode,"
        "Description,*Quantity,*UnitAmount,*AccountCode,*TaxType,TaxAmount,TrackingName1,TrackingOption1,"
        "TrackingName2,TrackingOption2,Currency"
    ).split(",")

    def check_bill(self, bill: Bill) -> str:
        if reason := super().check_bill(bill):
            return reason
        if not all(line.tax_code for line in self.coded_lines(bill)):
            return "Xero needs a tax code on every line. Choose a tax code for lines that have none."
        return ""

    def row(self, bill: Bill, line: BillLine) -> dict[str, object]:
        return {
            "*ContactName": bill.supplier,
            "*InvoiceNumber": bill.number,
            "*InvoiceDate": self.format_date(bill.invoice_date),
            "*DueDate": self.format_date(bill.due_date or bill.invoice_date),
            "Total": bill.total,
            "Description": self.describe_line(bill, line),
            "*Quantity": 1,
            "*UnitAmount": line.amount,
            "*AccountCode": line.account,
            "*TaxType": line.tax_code,
            "TaxAmount": line.tax,
            "TrackingName1": line.cost_centre and self.options.tracking_category,
            "TrackingOption1": line.cost_centre,
            "Currency": bill.currency,
        }
