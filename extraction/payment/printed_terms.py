"""Adds the terms and accounts of printed pages to their reading."""

from dataclasses import replace

from extraction.fields.printed import PrintedInvoice
from extraction.hints import Buyer
from extraction.payment.accounts import distinct, holds
from extraction.payment.corrections import own_number
from extraction.payment.nothing_due import amount_due
from extraction.payment.payee import payees_account, payees_iban
from extraction.payment.printed_accounts import Accounts
from extraction.payment.sentences import sentences_on
from extraction.payment.terms import read_terms
from extraction.reading import FIELD_NAMES, Field, Kind, PaymentMethod, Reading, Topic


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
    accounts = Accounts(
        printed,
        buyer,
        reading.fields.get("iban"),
        moves_buyers_account=is_debited or reading.kind is Kind.CREDIT_NOTE,
    )
    every, wanted, fingerprints = distinct(accounts.printings()), None, reading.fingerprints
    if accounts.took_the_buyers and not accounts.ibans and reading.kind is Kind.INVOICE:
        fields["iban"] = None  # The only one that is printed is the buyer's.
    if payee := next((remark for remark in terms.remarks if remark.topic is Topic.OTHER_PAYEE), None):
        wanted = payees_account(payee, accounts.printings(), layout)
        as_iban = next((other for other in accounts.ibans if wanted and holds(other.iban, wanted)), wanted)
        fields["iban"] = payees_iban(reading.fields.get("iban"), as_iban, has_several=len(every) > 1)
        # A factor collects for many suppliers, so its account marks none of them.
        fingerprints = tuple(mark for mark in fingerprints if not mark.startswith("iban:"))
    fields |= accounts.fields(wanted)
    return replace(
        reading,
        fields={name: field for name in FIELD_NAMES if (field := fields.get(name))},
        accounts=every,
        remarks=(*reading.remarks, *terms.remarks),
        fingerprints=fingerprints,
    )
