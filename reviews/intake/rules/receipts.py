"""Decides whether a receipt shows that an invoice has been paid.

A wrong "paid" leaves a supplier waiting, and a missed one pays twice. So a person decides doubtful cases.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import Enum, auto
from statistics import median

from extraction.document import Page
from extraction.fields.vocabulary import find_mentions
from extraction.reading import Kind, Reading
from reviews.checks.rules.low_confidence import Thresholds
from reviews.core.text import fold, identifier_key, is_same_tax_id, is_similar_name
from reviews.intake.rules.attachment_grouping import NOTICES, ReadFile, numbers_like, quoted_numbers
from reviews.invoices.fields import InvoiceFields

_LEAST_QUOTED_LENGTH = 4  # A shorter number turns up in any text by chance.
_ASKS_FOR_PAYMENT = ("due_date", "amount_due", "iban", "account_number")
_INVOICE_LABELS = frozenset({"invoice", "invoice_number", "original_invoice"})
_NUMBER_AFTER_LABEL = re.compile(r"\W{1,5}(\S*\d\S*)")


class PaymentProof(Enum):
    PAID = auto()
    MAYBE_PAID = auto()  # Or paid in part.
    NONE = auto()


def shows_a_payment(reading: Reading) -> bool:
    """A receipt, or a document of any other title that says that nothing is left to pay."""
    total, due = reading.value("total"), reading.value("amount_due")
    if reading.several_invoices or reading.kind is Kind.CREDIT_NOTE or not (total and Decimal(total) > 0):
        return False
    if due is None:
        return reading.title == "receipt"
    return Decimal(due) == 0 and reading.title not in NOTICES


def may_be_a_receipt(reading: Reading) -> bool:
    """Includes an unrecognised receipt: one with a total, but no items, due date or bank account."""
    has_items = any(line.amount != reading.value("total") for line in reading.lines)
    is_bare = not (has_items or reading.transcript or any(map(reading.value, _ASKS_FOR_PAYMENT)))
    may_be_one = reading.title in ("", "invoice") and reading.kind is Kind.INVOICE
    has_a_total = bool(reading.value("total")) and not reading.several_invoices
    return shows_a_payment(reading) or (is_bare and may_be_one and has_a_total)


def receipt_page(pages: Sequence[Page]) -> int | None:
    """The first page after the invoice that is headed as a receipt and is not a payment slip."""
    for page in (page for page in pages[1:] if page.words and not page.codes):
        large = 1.25 * median(word.size for word in page.words)
        heading = " ".join(word.text for word in page.words if word.size > large and word.box.top < 0.4)
        if any("receipt" in mention.concepts for mention in find_mentions(fold(heading))):
            return page.number
    return None


def quotes_invoice(receipt: ReadFile, bill: InvoiceFields) -> bool:
    if not (number := identifier_key(bill.invoice_number)):
        return False
    if len(number) >= _LEAST_QUOTED_LENGTH and number in quoted_numbers(receipt.text):
        return True
    return number in (receipt.number, *_labelled_numbers(receipt.text))


def payment_proof(receipt: ReadFile, bill: InvoiceFields, *, came_together: bool) -> PaymentProof:
    """An unsure reading, as when a "receipt" also asks for payment, never proves payment."""
    found, due = (
        _match_payment(receipt, bill, came_together=came_together),
        receipt.reading.fields.get("amount_due"),
    )
    if not shows_a_payment(receipt.reading):  # If the bill is just as sparse, this is more likely a copy.
        is_unlike = any(line.amount != bill.total for line in bill.lines) or bill.due_date or bill.iban
        return PaymentProof.MAYBE_PAID if found is not PaymentProof.NONE and is_unlike else PaymentProof.NONE
    is_unsure = due is not None and due.confidence < Thresholds().payment_fields
    return PaymentProof.MAYBE_PAID if found is PaymentProof.PAID and is_unsure else found


def _match_payment(receipt: ReadFile, bill: InvoiceFields, *, came_together: bool) -> PaymentProof:
    paid, is_named = InvoiceFields.from_reading(receipt.reading), quotes_invoice(receipt, bill)
    tax_ids = paid.supplier_tax_id, bill.supplier_tax_id
    if bill.total is None or (all(tax_ids) and not is_same_tax_id(*tax_ids)):
        return PaymentProof.NONE
    has_a_name = bool(paid.supplier_name and bill.supplier_name)
    same_supplier = all(tax_ids) or (has_a_name and is_similar_name(paid.supplier_name, bill.supplier_name))
    same_amount = paid.total == bill.total and paid.currency in ("", bill.currency)
    if receipt.reading.title != "receipt":
        # A final invoice with nothing left to pay quotes the invoices before it, and pays none of them.
        is_about_it = (
            receipt.number == identifier_key(bill.invoice_number) or receipt.reading.title != "invoice"
        )
        if not (is_named and is_about_it and same_amount):
            return PaymentProof.NONE
    if not same_amount:
        is_deducted = bill.amount_due is not None and paid.total == bill.total - bill.amount_due
        return (
            PaymentProof.MAYBE_PAID
            if is_named and (same_supplier or came_together) and not is_deducted
            else PaymentProof.NONE
        )
    names_another = _quotes_another_invoice(receipt, bill)
    if is_named:
        return (
            PaymentProof.PAID
            if (same_supplier or came_together) and not names_another
            else PaymentProof.MAYBE_PAID
        )
    is_older = bool(paid.invoice_date and bill.invoice_date and paid.invoice_date < bill.invoice_date)
    if names_another:
        return PaymentProof.NONE
    if came_together:
        return PaymentProof.PAID if same_supplier and not is_older else PaymentProof.MAYBE_PAID
    return PaymentProof.MAYBE_PAID if same_supplier and not is_older else PaymentProof.NONE


def _quotes_another_invoice(receipt: ReadFile, bill: InvoiceFields) -> bool:
    """Found by label or by pattern. The receipt's own number is ignored: the two may share a series."""
    number = identifier_key(bill.invoice_number)
    if numbers_like(bill.invoice_number, receipt.text) - {number, receipt.number}:
        return True
    if quotes_invoice(receipt, bill):
        return False
    is_labelled = any("invoice_number" in mention.concepts for mention in find_mentions(receipt.text))
    return is_labelled or any(_labelled_numbers(receipt.text))


def _labelled_numbers(text: str) -> Iterator[str]:
    for mention in find_mentions(text):
        if mention.concepts & _INVOICE_LABELS and (found := _NUMBER_AFTER_LABEL.match(text, mention.end)):
            yield identifier_key(found[1])
