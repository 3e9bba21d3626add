"""Putting orders and imported tables on file."""

import io
from decimal import Decimal

from reviews.imports.formats.cells import TableNotation
from reviews.imports.services import imports
from reviews.purchasing.services import orders
from tests.support.bills import SELLER
from tests.support.invoices import the_supplier
from tests.support.people import the


def order_of(amount, **changes):
    """By default, the order that `make_bill` names."""
    values = {"number": "PO-7731", "supplier": the_supplier(), "currency": "EUR", **changes}
    return orders.save(amount=Decimal(amount), actor=the("admin"), **values)


def upload(table, content):
    data = content.encode() if isinstance(content, str) else content
    return imports.upload(table=table, file=io.BytesIO(data), name="table.csv", actor=the("admin"))


def import_table(table, content, **notation):
    return imports.run(batch=upload(table, content), notation=TableNotation(**notation), actor=the("admin"))


def import_paid(*numbers, supplier=SELLER.name, total="120.00"):
    """With the date and total of `make_bill`."""
    rows = "".join(f"{supplier},{number},2026-03-14,EUR,{total}\n" for number in numbers)
    return import_table("paid_invoices", f"supplier,invoice_number,invoice_date,currency,total\n{rows}")
