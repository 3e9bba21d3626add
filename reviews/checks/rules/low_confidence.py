"""The reasons for review that a reading gives by itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from extraction.reading import Kind, Reading
from reviews.checks.rules.findings import Code, Finding
from reviews.core import money
from reviews.invoices.fields import KEY_FIELDS, LABELS, PAYMENT_FIELDS, InvoiceFields

ROUNDING_MINOR_UNITS = 2


@dataclass(frozen=True, slots=True)
class Thresholds:
    key_fields: float = 0.90
    payment_fields: float = 0.80


def is_confident(reading: Reading, thresholds: Thresholds) -> bool:
    details = InvoiceFields.from_reading(reading)
    return not any(
        (*reading.remarks, *doubts(reading, thresholds), *gaps(details), *wrong_sums(details, reading))
    )


def is_clearly_not_an_invoice(reading: Reading, thresholds: Thresholds) -> bool:
    return reading.kind is Kind.OTHER and reading.kind_confidence >= thresholds.key_fields


def doubts(reading: Reading, thresholds: Thresholds) -> Iterator[Finding]:
    if reading.kind is not Kind.OTHER and reading.kind_confidence < thresholds.key_fields:
        yield Finding(Code.LOW_CONFIDENCE, reading.kind_reason or "It may not be an invoice.", "kind")
    limits = dict.fromkeys(KEY_FIELDS, thresholds.key_fields)
    limits |= dict.fromkeys(PAYMENT_FIELDS, thresholds.payment_fields)
    for name, field in reading.fields.items():
        if field.confidence < limits.get(name, 0):
            yield Finding(Code.LOW_CONFIDENCE, field.reason or "The reader is unsure of this value.", name)
    for conflict in reading.conflicts:
        message = (
            f"{LABELS[conflict.field]} is {conflict.on_page} on the page, "
            f"but {conflict.in_xml} in the data embedded in the file."
        )
        yield Finding(Code.XML_DIFFERS_FROM_PAGE, message, conflict.field)
    if reading.several_invoices:
        message = "The file seems to hold more than one invoice, or has pages that could not be read."
        # Waivers of 0.1.0 are stored under its wording.
        yield Finding(Code.SEVERAL_INVOICES, message, basis="The file seems to hold more than one invoice.")


def gaps(details: InvoiceFields) -> Iterator[Finding]:
    if details.kind == Kind.OTHER:
        message = "This does not look like an invoice or a credit note. Choose which it is, or reject it."
        yield Finding(Code.MISSING_FIELD, message, "kind")
    for name in KEY_FIELDS:
        if getattr(details, name) in (None, ""):
            yield Finding(Code.MISSING_FIELD, f"No {LABELS[name].lower()} was found.", name)


def wrong_sums(details: InvoiceFields, reading: Reading | None) -> Iterator[Finding]:
    if details.subtotal is None or details.tax is None or details.total is None:
        return
    expected = details.subtotal + details.tax
    adjustment = Decimal(reading.adjustment or 0) if reading else 0
    gap = min(abs(expected - details.total), abs(expected + adjustment - details.total))
    if gap > money.from_minor(ROUNDING_MINOR_UNITS, details.currency):
        message = (
            f"Subtotal and tax come to {money.show(expected, details.currency)}, "
            f"but the total is {money.show(details.total, details.currency)}."
        )
        yield Finding(Code.TOTALS_MISMATCH, message, "total")
