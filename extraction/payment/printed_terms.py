"""Adds the payment terms and bank accounts of printed pages to their reading."""

from dataclasses import replace

from extraction.fields.printed import PrintedInvoice
from extraction.hints import Buyer
from extraction.payment.accounts import distinct_accounts, iban_contains, without_iban_fingerprints
from extraction.payment.corrections import fix_invoice_number
from extraction.payment.nothing_due import settled_amount_due
from extraction.payment.payee import find_payee_account, payee_iban_field
from extraction.payment.printed_accounts import PageAccounts
from extraction.payment.sentences import sentences_on_pages
from extraction.payment.terms import read_terms
from extraction.reading import Field, Kind, PaymentMethod, Reading, Topic, in_field_order


def add_payment_terms(reading: Reading, printed: PrintedInvoice, buyer: Buyer) -> Reading:
    layout = printed.layout
    terms = read_terms(sentences_on_pages(layout), reading, has_history=bool(layout.concepts["previous"]))
    fields: dict[str, Field | None] = {**reading.fields, "payment_method": terms.method}
    if terms.nothing_due and reading.kind is not Kind.OTHER:
        fields["amount_due"] = settled_amount_due(terms.nothing_due, reading)
    for remark in terms.remarks:
        if remark.topic is Topic.CORRECTS and (number := fields.get("invoice_number")):
            fields["invoice_number"] = fix_invoice_number(number, remark)
    is_debited = terms.method is not None and terms.method.value == PaymentMethod.DIRECT_DEBIT
    is_buyers = is_debited or reading.kind is Kind.CREDIT_NOTE
    accounts = PageAccounts(printed, buyer, reading.fields.get("iban"), moves_buyers_account=is_buyers)
    every, wanted = distinct_accounts(accounts.printings()), None
    if accounts.took_the_buyers and not accounts.ibans and reading.kind is Kind.INVOICE:
        fields["iban"] = None  # The only one that is printed is the buyer's.
    if payee := next((remark for remark in terms.remarks if remark.topic is Topic.OTHER_PAYEE), None):
        wanted = find_payee_account(payee, accounts.printings(), layout)
        as_iban = next(
            (other for other in accounts.ibans if wanted and iban_contains(other.iban, wanted)), wanted
        )
        fields["iban"] = payee_iban_field(reading.fields.get("iban"), as_iban, has_several=len(every) > 1)
        reading = without_iban_fingerprints(reading)
    fields |= accounts.fields(wanted)
    remarks = (*reading.remarks, *terms.remarks)
    return replace(reading, fields=in_field_order(fields), accounts=every, remarks=remarks)
