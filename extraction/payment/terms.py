"""Reads the terms of payment from sentences, and adds those of printed pages to their reading."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal

from extraction.fields.printed import PrintedInvoice
from extraction.hints import Buyer
from extraction.payment.accounts import Accounts, distinct
from extraction.payment.corrections import find_correction, own_number
from extraction.payment.method import find_cash_terms, find_method
from extraction.payment.payee import find_other_payee, payees_account, payees_iban
from extraction.payment.sentences import Sentence, sentences_on
from extraction.payment.settlement import Settlement, amount_due, find_settlement
from extraction.payment.statements import read_statements
from extraction.reading import FIELD_NAMES, Field, Kind, PaymentMethod, Reading, Remark, Topic


@dataclass(frozen=True, slots=True)
class Terms:
    method: Field | None
    settlement: Settlement | None
    remarks: tuple[Remark, ...]


def read_terms(
    sentences: Iterable[Sentence], reading: Reading, *, is_collected: bool = False, has_history: bool = False
) -> Terms:
    """`is_collected`: a debit or a card is known from elsewhere, which explains a "do not pay"."""
    statements = read_statements(sentences)
    total = Decimal(value) if (value := reading.value("total")) else None
    method = find_method(statements, total, is_paid=False)
    is_collected = is_collected or (method is not None and method.value != PaymentMethod.TRANSFER)
    settlement = find_settlement(statements, reading, is_collected=is_collected, has_history=has_history)
    if settlement:
        method = find_method(statements, total, is_paid=True)
    payee = find_other_payee(statements, reading.value("supplier_name") or "")
    remarks = (
        *find_correction(statements, reading),
        *([payee] if payee else []),
        *(() if settlement else find_cash_terms(statements, total)),
    )
    return Terms(method, settlement, remarks)


def with_payment_terms(reading: Reading, printed: PrintedInvoice, buyer: Buyer) -> Reading:
    layout = printed.layout
    terms = read_terms(sentences_on(layout), reading, has_history=bool(layout.concepts["previous"]))
    fields: dict[str, Field | None] = {**reading.fields, "payment_method": terms.method}
    if terms.settlement and reading.kind is not Kind.OTHER:
        fields["amount_due"] = amount_due(terms.settlement, reading)
    for remark in terms.remarks:
        if remark.topic is Topic.CORRECTS and (number := fields.get("invoice_number")):
            fields["invoice_number"] = own_number(number, remark)
    is_debited = terms.method is not None and terms.method.value == PaymentMethod.DIRECT_DEBIT
    accounts = Accounts(printed, buyer, moves_buyers_account=is_debited or reading.kind is Kind.CREDIT_NOTE)
    every, wanted, fingerprints = distinct(accounts.printings()), None, reading.fingerprints
    if payee := next((remark for remark in terms.remarks if remark.topic is Topic.OTHER_PAYEE), None):
        wanted = payees_account(payee, accounts.ibans) or payees_account(payee, accounts.printings())
        fields["iban"] = payees_iban(reading.fields.get("iban"), wanted, has_several=len(every) > 1)
        # A factor collects for many suppliers, so its account marks none of them.
        fingerprints = tuple(mark for mark in fingerprints if not mark.startswith("iban:"))
    fields |= accounts.fields(
        payees_account(payee, accounts.printings()[len(accounts.ibans) :]) if payee else None
    )
    return replace(
        reading,
        fields={name: field for name in FIELD_NAMES if (field := fields.get(name))},
        accounts=every,
        remarks=(*reading.remarks, *terms.remarks),
        fingerprints=fingerprints,
    )
