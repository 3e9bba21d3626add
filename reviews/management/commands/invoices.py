"""`invoiceflow invoices`: list every invoice."""

import json
from typing import Any

from django.core.management.base import CommandParser

from reviews.core import money
from reviews.invoices.models import LISTED, Invoice
from reviews.invoices.selectors import invoice_summary
from reviews.management import base


class Command(base.Command):
    help = "List the invoices, oldest first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print a JSON line for each")
        parser.add_argument("--all", action="store_true", help="also supporting, ignored and split files")

    def handle(self, *args: Any, **options: Any) -> None:
        show = _as_json if options["json"] else _as_row
        invoices = Invoice.objects.all() if options["all"] else Invoice.objects.filter(LISTED)
        for invoice in invoices.for_lists().iterator(chunk_size=500):
            self.stdout.write(show(invoice))


def _as_json(invoice: Invoice) -> str:
    return json.dumps(invoice_summary(invoice))


def _as_row(invoice: Invoice) -> str:
    total = "" if invoice.total is None else money.show(invoice.total, invoice.currency)
    columns = f"{invoice.pk:>6}  {invoice.state:<18} {invoice.payee:<32.32} {invoice.invoice_number:<20.20}"
    return f"{columns} {total:>18}  {invoice.failure_reason}".rstrip()
