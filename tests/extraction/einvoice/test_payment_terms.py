"""Every term of an e-invoice that bears on payment is acted on, or gives a remark."""

from dataclasses import replace

import pytest

from extraction.einvoice import merge, read_einvoice
from extraction.hints import Buyer, Hints
from extraction.llm.suggestions import apply_answer
from extraction.reader import read, reread
from extraction.reading import Field, PrintedAccount, Remark, TaxLine, Topic
from tests.extraction.einvoice_samples import CII, UBL, edited
from tests.extraction.sketches import IBAN, OTHER_IBAN, TOTALS, confident, invoice, read_sketch, values

both = pytest.mark.parametrize("xml", [UBL, CII], ids=["UBL", "CII"])
UNPAID = {">200.00<": ">0.00<", ">990.00<": ">1190.00<"}
SETTLEMENT = "</ApplicableHeaderTradeSettlement>"
PAGE = invoice(
    supplier="^Möwe & Sohn GmbH\nAm Hang 4\n24103 Kiel",
    heading="Invoice No: R-2041\nDate: 5 March 2025",
    items="",
    totals="Subtotal          1,000.00\nVAT 19%           190.00\nTotal             €1,190.00",
    foot=f"IBAN: {IBAN}\n\n",
)


def read_xml(xml, changes=None, ubl="", cii=""):
    """`ubl` and `cii` are further elements."""
    xml = edited(xml, changes or {}).replace("</Invoice>", f"{ubl}</Invoice>")
    return read_einvoice(xml.replace(SETTLEMENT, cii + SETTLEMENT).encode())


def remarks(reading):
    return [(remark.topic, remark.value) for remark in reading.remarks]


def preceded(xml, changes):
    ubl = "<a:BillingReference><a:InvoiceDocumentReference><b:ID>R-1</b:ID></a:InvoiceDocumentReference>"
    cii = "<InvoiceReferencedDocument><IssuerAssignedID>R-1</IssuerAssignedID></InvoiceReferencedDocument>"
    return read_xml(xml, changes, f"{ubl}</a:BillingReference>", cii)


def with_its_page(foot):
    return merge(read_xml(UBL, UNPAID), read_sketch(PAGE + foot))


@both
@pytest.mark.parametrize(
    ("code", "method"),
    [("30", "transfer"), ("49", "direct_debit"), ("59", "direct_debit"), ("48", "card"), ("ZZZ", None)],
)
def test_the_means_give_the_method_without_doubt(xml, code, method):
    reading = read_xml(xml, {">58<": f">{code}<"})
    assert (reading.value("payment_method"), reading.remarks, confident(reading)) == (method, (), True)


@both
@pytest.mark.parametrize("changes", [{">58<": f">{code}<"} for code in (10, 20, 57, 97, 999)])
def test_other_means_are_put_to_a_person(xml, changes):
    assert remarks(read_xml(xml, changes)) == [(Topic.PAYMENT_TERM, "")]


@both
def test_a_mandate_beside_a_transfer_is_a_doubtful_debit(xml):
    ubl = "<a:PaymentMeans><a:PaymentMandate><b:ID>M-1</b:ID></a:PaymentMandate></a:PaymentMeans>"
    cii = "<SpecifiedTradePaymentTerms><DirectDebitMandateID>M-1</DirectDebitMandateID>"
    method = read_xml(xml, None, ubl, f"{cii}</SpecifiedTradePaymentTerms>").fields["payment_method"]
    assert (method.value, method.confidence < 0.8) == ("direct_debit", True)


@both
@pytest.mark.parametrize(
    ("code", "topics"),
    [
        (326, []),
        (384, [Topic.CORRECTS]),
        (393, [Topic.OTHER_PAYEE]),
        *((code, [Topic.PAYMENT_TERM]) for code in (261, 389, 751, 999)),
    ],
)
def test_a_type_that_is_not_plainly_payable_gives_a_remark(xml, code, topics):
    assert [remark.topic for remark in read_xml(xml, {">380<": f">{code}<"}).remarks] == topics


@both
def test_a_preceding_invoice_is_corrected_unless_it_is_deducted_or_credited(xml):
    assert remarks(preceded(xml, UNPAID)) == remarks(preceded(xml, {">380<": ">384<"}))
    assert remarks(preceded(xml, UNPAID)) == [(Topic.CORRECTS, "R-1")]
    assert preceded(xml, {}).remarks == preceded(xml, UNPAID | {">380<": ">381<"}).remarks == ()


@both
@pytest.mark.parametrize(("name", "is_another"), [("Factor AG", True), ("MÖWE &amp; SOHN", False)])
def test_a_payee_counts_unless_it_is_the_seller(xml, name, is_another):
    ubl = f"<a:PayeeParty><a:PartyName><b:Name>{name}</b:Name></a:PartyName></a:PayeeParty>"
    reading = read_xml(xml, None, ubl, f"<PayeeTradeParty><Name>{name}</Name></PayeeTradeParty>")
    assert remarks(reading) == [(Topic.OTHER_PAYEE, name)] * is_another


@pytest.mark.parametrize(
    ("rounding", "due", "stops"), [("0.30", "990.30", False), ("10.00", "1000.00", True)]
)
def test_a_stated_rounding_is_part_of_the_amount_due(rounding, due, stops):
    element = f"<b:PayableRoundingAmount>{rounding}</b:PayableRoundingAmount><b:PayableAmount"
    reading = read_xml(UBL, {"<b:PayableAmount": element, ">990.00<": f">{due}<"})
    field = reading.fields["amount_due"]
    assert (field.value, field.confidence, bool(reading.remarks)) == (due, 1.0, stops)


@both
def test_an_amount_due_that_the_sums_do_not_explain_is_doubtful(xml):
    assert not confident(read_xml(xml, {">990.00<": ">900.00<"}))


def test_a_prepayment_is_deducted_where_no_amount_due_is_stated():
    assert read_xml(CII, {"<DuePayableAmount>990.00</DuePayableAmount>": ""}).value("amount_due") == "990.00"


@pytest.mark.parametrize(
    ("changes", "element"),
    [
        ({">200.00<": ">1200.00<", ">990.00<": ">-10.00<"}, ""),
        ({">990.00<": ">1020.00<"}, "<a:PrepaidPayment><b:PaidAmount>30</b:PaidAmount></a:PrepaidPayment>"),
        (UNPAID, "<a:PrepaidPayment><b:PaidAmount>30</b:PaidAmount></a:PrepaidPayment>"),
        (UNPAID, "<a:WithholdingTaxTotal><b:TaxAmount>150</b:TaxAmount></a:WithholdingTaxTotal>"),
        ({}, "<b:PaymentCurrencyCode>USD</b:PaymentCurrencyCode>"),
        ({}, "<a:PaymentTerms><b:Amount>495</b:Amount></a:PaymentTerms>" * 2),
    ],
    ids=["overpaid", "third party", "not deducted", "withheld", "currency", "instalments"],
)
def test_other_terms_of_the_sums_give_a_remark(changes, element):
    assert remarks(read_xml(UBL, changes, element)) == [(Topic.PAYMENT_TERM, "")]


@both
@pytest.mark.parametrize(
    ("note", "name", "value"),
    [
        ("Der Betrag wird von Ihrem Konto abgebucht.", "payment_method", "direct_debit"),
        ("Bitte nicht u\u0308berweisen.", "amount_due", "0.00"),
        ("#AAI#Bereits per Kreditkarte bezahlt.", "amount_due", "0.00"),
    ],
)
def test_a_note_that_contradicts_the_codes_stops_the_invoice(xml, note, name, value):
    reading = read_xml(xml, UNPAID | {"Sample data": note})
    assert (reading.value(name), reading.fields[name].confidence < 0.8) == (value, True)
    assert Topic.PAYMENT_TERM in dict(remarks(reading))


@both
def test_a_note_may_name_an_earlier_invoice_or_another_account(xml):
    reading = read_xml(xml, {"Sample data": f"Replaces invoice R-1.\nOur new IBAN is {OTHER_IBAN}."})
    assert remarks(reading) == [(Topic.CORRECTS, "R-1")]
    assert {account.iban for account in reading.accounts} == {IBAN, OTHER_IBAN}


@pytest.mark.parametrize("code", ["20-14-53", "021000021"])
def test_a_plain_account_number_is_read_with_its_bank_code(code):
    branch = f"</b:ID><a:FinancialInstitutionBranch><b:ID>{code}</b:ID></a:FinancialInstitutionBranch>"
    reading, digits = read_xml(UBL, {f"{IBAN}</b:ID>": f"40718265{branch}"}), code.replace("-", "")
    assert values(reading, "bank_code", "account_number") == (digits, "40718265")
    assert reading.accounts == (PrintedAccount("", digits, "40718265"),)


def test_the_buyers_own_account_is_not_listed():
    assert read(UBL.encode(), hints=Hints(Buyer(ibans=(IBAN,)))).accounts == ()


@both
def test_tax_is_given_by_rate(xml):
    ubl = "<a:TaxTotal><a:TaxSubtotal><b:TaxableAmount>1000</b:TaxableAmount><b:TaxAmount>190</b:TaxAmount>"
    ubl += "<a:TaxCategory><b:Percent>19.00</b:Percent></a:TaxCategory></a:TaxSubtotal></a:TaxTotal>"
    cii = "<ApplicableTradeTax><CalculatedAmount>190</CalculatedAmount><BasisAmount>1000</BasisAmount>"
    cii += "<RateApplicablePercent>19.00</RateApplicablePercent></ApplicableTradeTax>"
    assert read_xml(xml, None, ubl, cii).taxes == (TaxLine("19", "1000.00", "190.00"),)


def test_an_honest_page_adds_no_doubt_and_its_unexplained_amounts_are_dropped():
    page = replace(read_sketch(PAGE), remarks=(Remark(Topic.UNEXPLAINED_AMOUNT, "Fee 5.00", "5.00"),))
    merged = merge(read_xml(UBL, UNPAID), page)
    assert (merged.remarks, confident(merged), [a.page for a in merged.accounts]) == ((), True, [1])


@pytest.mark.parametrize(
    ("foot", "name", "value"),
    [
        ("Payment method: Direct Debit", "payment_method", "direct_debit"),
        ("PAID IN FULL", "amount_due", "0.00"),
        (f"This debt has been assigned to Kestrel Finance Ltd, IBAN {OTHER_IBAN}", "iban", OTHER_IBAN),
    ],
)
def test_what_only_the_page_says_stops_the_invoice_even_after_a_second_reading(foot, name, value):
    merged = with_its_page(foot)
    assert (merged.value(name), merged.fields[name].confidence < 0.8, len(merged.remarks)) == (value, True, 1)
    again = reread(merged, Hints())
    assert (again.value(name), again.remarks, again.accounts) == (value, merged.remarks, merged.accounts)


def test_a_model_cannot_undo_what_the_page_says():
    foot = f"IBAN {OTHER_IBAN}\n\n\nDebt assigned to Kestrel Finance Ltd, {IBAN}\nPayment method: PayPal"
    reading = read_sketch(invoice(totals=TOTALS, foot=foot))
    unsure = {"amount_due": Field("0.00", 0.1), "iban": Field(IBAN, 0.1)}
    reading = replace(reading, fields=reading.fields | unsure)
    answered = apply_answer(reading, {"amount_due": "120.00", "iban": OTHER_IBAN}, Buyer())
    assert values(answered, "amount_due", "iban", "payment_method") == ("0.00", IBAN, "card")
    assert (answered.remarks, answered.accounts) == (reading.remarks, reading.accounts)


@both
def test_a_note_on_a_line_is_read_like_any_other(xml):
    note = "This invoice is paid in full."
    if xml is UBL:
        noted = {"<a:InvoiceLine>": f"<a:InvoiceLine><b:Note>{note}</b:Note>"}
    else:
        start, line = "<IncludedSupplyChainTradeLineItem>", "AssociatedDocumentLineDocument"
        noted = {start: f"{start}<{line}><IncludedNote><Content>{note}</Content></IncludedNote></{line}>"}
    reading = read_xml(xml, UNPAID | noted)
    assert (reading.value("amount_due"), remarks(reading)) == ("0.00", [(Topic.PAYMENT_TERM, "")])
