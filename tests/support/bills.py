"""A plain sample bill, its PDF, and the reading that a perfect reader would give. No database is needed."""

import io
import itertools
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cache

from reportlab.pdfgen.canvas import Canvas

from bench.training.layouts.bill import TrainingBill
from bench.training.layouts.drawing import draw
from extraction.document import Box, Page, Word
from extraction.reading import Field, Kind, Line, Reading
from reviews.demo.samples import Item, Party

IBAN = "GB33BUKB20201555555555"
OTHER_IBAN = "DE89370400440532013000"
BUYER = Party("Harbour Lane Bakery Ltd", ("4 Harbour Lane", "Bristol BS1 4QA"), tax_id="GB434031494")
SELLER = Party("Northwind Paper Ltd", ("12 Mill Road", "Leeds LS1 2AB"), tax_id="GB980780684", iban=IBAN)
STRANGER = Party("Copperfield Tools Ltd", ("9 Forge Street", "Derby DE1 3AH"), iban=OTHER_IBAN)

_numbers = itertools.count(1001)


def make_bill(**changes):
    """100.00 + 20.00 = 120.00 EUR from `SELLER`, with an order and a number of its own."""
    plain = TrainingBill(
        supplier=SELLER,
        buyer=BUYER,
        number=f"INV-{str(next(_numbers)) * 2}",
        issued=date(2026, 3, 14),
        due=date(2026, 4, 13),
        po_number="PO-7731",
        items=(Item("Copier paper", Decimal(2), Decimal("50.00")),),
    )
    return replace(plain, **changes)


@cache
def pdf_of(bill):
    return draw(bill).data


def make_pdf(**changes):
    return pdf_of(make_bill(**changes))


def text_pdf(*lines, pages=1, password=None):
    """A PDF that holds only these lines, on each of its pages."""
    file = io.BytesIO()
    canvas = Canvas(file, encrypt=password, invariant=True)
    for _ in range(pages):
        for row, line in enumerate(lines):
            canvas.drawString(72, 760 - 20 * row, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def reading_of(bill, *, unsure=(), **values):
    """`unsure` names fields of low confidence; `values` misread a field, or leave it out with None."""
    printed = {
        "supplier_name": bill.supplier.name,
        "supplier_tax_id": bill.supplier.tax_id,
        "invoice_number": bill.number,
        "invoice_date": bill.issued,
        "due_date": bill.due,
        "po_number": bill.po_number,
        "currency": bill.currency,
        "subtotal": bill.subtotal,
        "tax": bill.tax,
        "total": bill.total,
        "amount_due": bill.amount_due if bill.prepaid else None,
        "iban": bill.supplier.iban,
    }
    fields = {
        name: Field(str(value), 0.4 if name in unsure else 1.0, 1, _box(row))
        for row, (name, value) in enumerate((printed | values).items())
        if value
    }
    return Reading(
        kind=Kind(bill.kind) if bill.kind in tuple(Kind) else Kind.OTHER,
        kind_confidence=0.4 if "kind" in unsure else 1.0,
        fields=fields,
        lines=tuple(
            Line(i.description, str(i.amount), str(i.quantity), str(i.unit_price)) for i in bill.items
        ),
        page_count=1,
        pages=(Page(1, 595, 842, tuple(Word(f.value, f.box, 10) for f in fields.values())),),
        versions={"reader": "prepared"},
    )


def _box(row):
    return Box(0.6, 0.1 + row / 20, 0.9, 0.12 + row / 20)
