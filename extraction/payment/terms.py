"""Reads the payment method, paid status and remarks from a document's sentences."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal

from extraction.payment.corrections import find_correction
from extraction.payment.method import find_cash_terms, find_method
from extraction.payment.nothing_due import NothingDue, find_nothing_due, find_refund
from extraction.payment.payee import find_other_payee
from extraction.payment.sentences import SentenceInContext
from extraction.payment.statements import read_statements
from extraction.reading import Field, PaymentMethod, Reading, Remark


@dataclass(frozen=True, slots=True)
class PaymentTerms:
    method: Field | None
    nothing_due: NothingDue | None
    remarks: tuple[Remark, ...]


def read_terms(
    sentences: Iterable[SentenceInContext],
    reading: Reading,
    *,
    is_collected: bool = False,
    has_history: bool = False,
) -> PaymentTerms:
    """`is_collected`: a debit or a card is known from elsewhere, which explains a "do not pay"."""
    statements = read_statements(sentences)
    total = Decimal(value) if (value := reading.value("total")) else None
    method = find_method(statements, total, is_paid=False)
    is_collected = is_collected or (method is not None and method.value != PaymentMethod.TRANSFER)
    reading = replace(reading, fields=reading.fields | {"payment_method": method}) if method else reading
    nothing_due = find_nothing_due(statements, reading, is_collected=is_collected, has_history=has_history)
    if nothing_due:
        method = find_method(statements, total, is_paid=True)
    payee = find_other_payee(statements, reading.value("supplier_name") or "")
    remarks = (*find_correction(statements, reading), *([payee] if payee else []))
    if not nothing_due:
        remarks += (*find_cash_terms(statements, total), *find_refund(statements, reading))
    return PaymentTerms(method, nothing_due, remarks)
