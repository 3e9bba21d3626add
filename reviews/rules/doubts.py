"""The reasons for review that a reading gives by itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from extraction.reading import Kind, Reading
from reviews.rules.findings import Code, Finding

KEY_FIELDS = ("supplier_name", "invoice_number", "invoice_date", "currency", "total")
PAYMENT_FIELDS = ("due_date", "amount_due", "iban")  # Safe when absent, harmful when wrong.
ROUNDING = Decimal("0.02")


@dataclass(frozen=True, slots=True)
class Thresholds:
    key_fields: float = 0.90
    payment_fields: float = 0.80


def doubts(reading: Reading, thresholds: Thresholds) -> Iterator[Finding]:
    if reading.kind is Kind.OTHER or reading.kind_confidence < thresholds.key_fields:
        yield Finding(Code.LOW_CONFIDENCE, reading.kind_reason, "kind")
    for name, field in reading.fields.items():
        if (name in KEY_FIELDS and field.confidence < thresholds.key_fields) or (
            name in PAYMENT_FIELDS and field.confidence < thresholds.payment_fields
        ):
            yield Finding(Code.LOW_CONFIDENCE, field.reason, name)
    for conflict in reading.conflicts:
        yield Finding(Code.XML_DIFFERS_FROM_PAGE, "The XML differs from the page.", conflict.field)
    if reading.several_invoices:
        yield Finding(Code.SEVERAL_INVOICES, "The file seems to hold more than one invoice.")


def is_confident(reading: Reading, thresholds: Thresholds) -> bool:
    if any(doubts(reading, thresholds)) or not all(map(reading.value, KEY_FIELDS)):
        return False
    subtotal, tax, total = (reading.value(name) for name in ("subtotal", "tax", "total"))
    if subtotal and tax and total:
        expected = Decimal(subtotal) + Decimal(tax) + Decimal(reading.adjustment or 0)
        return abs(expected - Decimal(total)) <= ROUNDING
    return True
