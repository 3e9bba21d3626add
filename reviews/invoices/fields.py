"""What an invoice says: the values that the reader proposes and a reviewer corrects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec

from extraction.reading import AMOUNT_FIELDS, DATE_FIELDS, FIELD_NAMES, Kind, Line, PaymentMethod, Reading
from extraction.values.dates import YEARS
from reviews.core import money
from reviews.core.text import one_line

LABELS = {
    "kind": "Kind",
    "supplier_name": "Supplier",
    "supplier_tax_id": "Supplier's tax id",
    "invoice_number": "Invoice number",
    "invoice_date": "Invoice date",
    "due_date": "Due date",
    "po_number": "Purchase order",
    "currency": "Currency",
    "subtotal": "Subtotal",
    "tax": "Tax",
    "total": "Total",
    "amount_due": "Amount due",
    "iban": "IBAN",
    "payment_reference": "Payment reference",
    "payment_method": "Paid by",
    "bank_code": "Sort code or routing number",
    "account_number": "Account number",
    "lines": "Lines",
}
DETAIL_FIELDS = ("kind", *FIELD_NAMES, "payment_reference")  # All but the lines.
MAX_LENGTHS = {
    "supplier_name": 200,
    "supplier_tax_id": 40,
    "invoice_number": 100,
    "po_number": 100,
    "currency": 3,
    "iban": 34,
    "payment_reference": 140,
    "payment_method": 12,
    "bank_code": 9,
    "account_number": 17,
}
MAX_LINES = 1000  # That a reviewer can edit or send at once. An invoice keeps all that were read.
MAX_DESCRIPTION = 500
_COINS = (5, 10, 25, 50, 100)  # In minor units.

Changes = dict[str, tuple[Any, Any]]  # The old and the new value, by name.


@dataclass(frozen=True, slots=True)
class LineItem:
    description: str
    amount: Decimal
    quantity: Decimal | None = None
    unit_price: Decimal | None = None


@dataclass(frozen=True, slots=True)
class InvoiceFields:
    kind: str = Kind.INVOICE.value
    supplier_name: str = ""
    supplier_tax_id: str = ""
    invoice_number: str = ""
    invoice_date: date | None = None
    due_date: date | None = None
    po_number: str = ""
    currency: str = ""
    subtotal: Decimal | None = None
    tax: Decimal | None = None
    total: Decimal | None = None
    amount_due: Decimal | None = None
    iban: str = ""
    payment_reference: str = ""  # To quote with the payment, in place of the invoice number.
    payment_method: str = ""  # As the document says that it is or will be paid, if it says.
    bank_code: str = ""
    account_number: str = ""
    lines: tuple[LineItem, ...] = ()

    @classmethod
    def from_reading(cls, reading: Reading) -> "InvoiceFields":
        """A value that cannot be stored as it was read is left out, never rounded or cut."""
        values: dict[str, Any] = {}
        currency = reading.value("currency") or ""
        for name, field in reading.fields.items():
            if name in DATE_FIELDS:
                if (day := date.fromisoformat(field.value)).year in YEARS:  # XML may say 0001-01-01.
                    values[name] = day
            elif name in AMOUNT_FIELDS:
                amount = Decimal(field.value)
                if money.fits(amount, currency) and (name != "total" or amount >= 0):
                    values[name] = round(amount, money.digits(currency))
            elif len(field.value) <= MAX_LENGTHS[name]:
                values[name] = one_line(field.value, MAX_LENGTHS[name])
        if len(reference := reading.payment_reference) <= MAX_LENGTHS["payment_reference"]:
            values["payment_reference"] = one_line(reference, len(reference))
        return cls(kind=reading.kind.value, lines=tuple(map(_line_item, reading.lines)), **values)

    @property
    def amount_to_pay(self) -> Decimal | None:
        """What is left after prepayments, but never a balance brought forward from another invoice."""
        if self.total is None or self.amount_due is None:
            return self.total
        if _is_rounded_up(self.total, self.amount_due, self.currency):
            return self.amount_due
        return max(Decimal(0), min(self.total, self.amount_due))

    def following(self, before: "InvoiceFields") -> "InvoiceFields":
        """An amount due that only repeated the total follows it when a reviewer corrects that."""
        is_left_behind = self.amount_due is not None and self.amount_due == before.amount_due == before.total
        return replace(self, amount_due=self.total) if is_left_behind else self

    def changes_to(self, other: "InvoiceFields") -> Changes:
        pairs = ((name, getattr(self, name), getattr(other, name)) for name in LABELS)
        return {name: (old, new) for name, old, new in pairs if old != new}

    def as_text(self) -> dict[str, str]:
        """The fields that have a value, in the reader's canonical form."""
        values = msgspec.to_builtins(self)
        return {name: values[name] for name in LABELS if name != "lines" and values[name]}

    def faults(self) -> Iterator[tuple[str, str]]:
        """Each value that cannot be stored, as its field and a sentence."""
        if self.kind not in tuple(Kind):
            yield "kind", "Choose invoice or credit note."
        if self.payment_method not in ("", *PaymentMethod):
            yield "payment_method", "Choose transfer, direct debit or card."
        if self.currency and not money.is_known_currency(self.currency):
            yield "currency", "Use a three-letter currency code, such as EUR or USD."
        for name, limit in MAX_LENGTHS.items():
            if len(getattr(self, name)) > limit:
                yield name, f"{LABELS[name]} can have at most {limit} characters."
        for name in AMOUNT_FIELDS:
            amount = getattr(self, name)
            if amount is not None and not money.fits(amount, self.currency):
                places = money.digits(self.currency)
                yield name, f"{LABELS[name]} can have at most 12 digits and {places} decimals."
        if self.total is not None and self.total < 0:
            yield "total", "Enter the total as a positive amount, and choose credit note if it is one."


def _is_rounded_up(total: Decimal, due: Decimal, currency: str) -> bool:
    """To the next coin, as cash rounding goes, or by a cent or two."""
    gap, minor = due - total, money.from_minor(1, currency)
    return gap > 0 and (gap <= 2 * minor or any(gap < c * minor and not due % (c * minor) for c in _COINS))


def _line_item(line: Line) -> LineItem:
    return LineItem(
        description=one_line(line.description, MAX_DESCRIPTION),
        amount=Decimal(line.amount),
        quantity=Decimal(line.quantity) if line.quantity else None,
        unit_price=Decimal(line.unit_price) if line.unit_price else None,
    )
