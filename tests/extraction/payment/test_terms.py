"""What printed pages say about how, whether and to whom they are paid."""

import textwrap
import tomllib
from pathlib import Path

import pytest
from reportlab.lib.utils import ImageReader

from extraction.fields.words import speaks_of
from extraction.hints import Hints
from extraction.payment.sentences import sentences_in
from extraction.payment.terms import read_terms
from extraction.reader import reread
from extraction.reading import Field, Kind, Reading, Topic
from tests.extraction.pages.test_payment_codes import SWISS
from tests.extraction.pdfs import qr_code
from tests.extraction.sketches import IBAN, OTHER_IBAN, TOTALS, confident, invoice, read_sketch, values

SENTENCES = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text(encoding="utf-8"))
PAYABLE = Reading(
    Kind.INVOICE, 1.0, fields={"total": Field("120.00", 1.0), "supplier_name": Field("Acme Widgets Ltd", 1.0)}
)


def each(*keys):
    return pytest.mark.parametrize(
        ("key", "text"), [(key, text) for key in keys for text in SENTENCES[key].splitlines()]
    )


def terms_of(text):
    return read_terms(sentences_in(text), PAYABLE)


def row(label, amount):
    return f"\n{'':25}{label:28}{amount}"


def remarks(reading):
    return [(remark.topic, remark.value) for remark in reading.remarks]


@each("direct_debit", "card", "transfer")
def test_a_stated_method_is_read_and_leaves_the_amount_due(key, text):
    terms = terms_of(text)
    assert (terms.method.value, terms.method.confidence > 0.9, terms.nothing_due) == (key, True, None)


@each("paid")
def test_nothing_is_due_on_what_has_been_paid(key, text):
    assert terms_of(text).nothing_due.field.confidence > 0.9


@each("nothing")
def test_offers_conditions_and_denials_say_nothing(key, text):
    terms = terms_of(text)
    assert (terms.method, terms.nothing_due, terms.remarks) == (None, None, ())


@each("corrects", "other_payee")
def test_a_remark_names_the_earlier_invoice_or_the_payee(key, text):
    value = "A-1001" if key == "corrects" else "Nordbro Capital AB"
    assert remarks(terms_of(text)) == [(key, value)]


@pytest.mark.parametrize(
    "text",
    [
        "The amount will be debited from your account if we hold a mandate.",
        "Payment method: Direct Debit. Please transfer the amount.",
        "From next month the amount will be collected by direct debit.",
    ],
)
def test_an_ambiguous_debit_is_put_to_a_person(text):
    method = terms_of(text).method
    assert (method.value, method.confidence < 0.8) == ("direct_debit", True)


@pytest.mark.parametrize("width", [24, 31, 45, 70])
def test_sentences_are_followed_across_lines(width):
    def read_wrapped(text):
        return read_sketch(invoice(foot=textwrap.fill(text, width)))

    debit = read_wrapped("Den Betrag buchen wir in den nächsten Tagen von Ihrem Konto bei der Sparkasse ab.")
    assert debit.value("payment_method") == "direct_debit"
    condition = read_wrapped("If you received this late and the invoice has been paid in full, ignore it.")
    assert (condition.value("amount_due"), confident(condition)) == (None, True)


@pytest.mark.parametrize(
    ("foot", "method"),
    [
        ("Payment method          Direct Debit", "direct_debit"),
        ("Terms          Payment method\n30 days        Credit card", "card"),
        ("Visa **** 4242", "card"),
        ("[x]   Direct debit      [ ]   Bank transfer", "direct_debit"),
        ("[ ]   Direct debit      [x]   Bank transfer", "transfer"),
        ("Ways to pay\n\nDirect Debit\nCall us on 0113 496 0000\n\nPayment by card\nVisit our site", None),
    ],
)
def test_labels_boxes_and_lists_of_ways_to_pay(foot, method):
    reading = read_sketch(invoice(foot=foot))
    assert (*values(reading, "payment_method", "amount_due"), confident(reading)) == (method, None, True)


def test_a_statement_of_payment_has_its_place_and_survives_a_second_reading():
    reading = read_sketch(invoice(totals=TOTALS + row("Amount due", "120.00"), foot="Charged to your Visa."))
    due = reading.fields["amount_due"]
    assert (due.value, due.page, due.alternatives[0].value) == ("0.00", 1, "120.00")
    assert "Charged to your Visa" in due.reason
    assert due.box.top > reading.fields["total"].box.bottom
    assert reread(reading, Hints()).fields == reading.fields


def test_a_statement_counts_beside_the_totals_and_under_a_line_with_no_full_stop():
    beside = invoice(totals=TOTALS.replace(" " * 16, "Payment received", 1))
    under = invoice(foot="We do not accept cheques\nPaid in full by card")
    assert [read_sketch(sketch).value("amount_due") for sketch in (beside, under)] == ["0.00", "0.00"]


def test_a_note_in_the_table_of_lines_counts():
    items = "Description                  Qty      Price      Amount\n"
    items += "Widgets                      2        50.00      100.00\n"
    items += "Already paid by PayPal       1        0.00       0.00"
    assert values(read_sketch(invoice(items=items)), "payment_method", "amount_due") == ("card", "0.00")


@pytest.mark.parametrize(("paid", "due"), [("0.00", "120.00"), ("£0", "120.00"), ("50.00", "70.00")])
def test_already_paid_as_a_label_is_no_statement(paid, due):
    reading = read_sketch(invoice(totals=TOTALS + row("Already paid", paid) + row("Balance due", due)))
    assert (reading.value("amount_due") or "120.00") == due


def test_already_paid_as_a_columns_heading_is_no_statement():
    grid = "Already paid        New charges\n0.00                120.00"
    assert read_sketch(invoice(foot=grid)).value("amount_due") != "0.00"


def test_a_remainder_is_doubted_and_not_overruled():
    totals = TOTALS + row("Deposit paid", "-50.00") + row("Balance due", "70.00")
    reading = read_sketch(invoice(totals=totals, foot="This invoice has been paid."))
    due = reading.fields["amount_due"]
    assert (due.value, due.alternatives[0].value, confident(reading)) == ("70.00", "0.00", False)


def test_thanks_for_the_last_payment_leave_this_bill_due():
    heading = "Invoice No: 1042\nDate: 14 March 2026\n\nPrevious balance      120.00"
    reading = read_sketch(invoice(heading=heading, foot="We have received your payment, thank you."))
    assert reading.value("amount_due") != "0.00"


@pytest.mark.parametrize(("amount", "is_a_notice"), [("0.00", True), ("", False)])
def test_a_swiss_qr_bill_for_zero_is_not_to_be_paid(amount, is_a_notice):
    def decorate(canvas):
        canvas.drawImage(ImageReader(qr_code(SWISS.replace("1949.75", amount))), 200, 100, 140, 140)

    reading = read_sketch(invoice(), decorate=decorate)
    assert (reading.value("amount_due") == "0.00") is is_a_notice
    assert [account.iban for account in reading.accounts] == ["CH9300762011623852957"]


def test_nothing_is_due_on_a_receipt():
    assert read_sketch(invoice(title="^Receipt")).value("amount_due") == "0.00"


@pytest.mark.parametrize(
    ("foot", "due"),
    [
        ("This amount has been refunded to your card.", "0.00"),
        ("Der Betrag wurde bereits mit Rechnung 1050 verrechnet.", "0.00"),
        ("^REFUNDED", "0.00"),
        ("We will set this amount against your next invoice.", None),
        ("Correction of invoice 1001, which has been paid.", None),
    ],
)
def test_a_credit_is_used_once(foot, due):
    reading = read_sketch(invoice(title="^Credit Note", foot=foot))
    assert (reading.kind, reading.value("amount_due"), reading.remarks) == (Kind.CREDIT_NOTE, due, ())


def test_a_corrected_invoice_is_linked_by_the_label_of_its_original():
    heading = "Invoice No: 1042\nDate: 14 March 2026\n\nReplaced invoice:      1001"
    reading = read_sketch(invoice(title="^Revised Invoice", heading=heading))
    assert (reading.value("invoice_number"), remarks(reading)) == ("1042", [(Topic.CORRECTS, "1001")])


def test_an_assigned_debt_is_paid_to_the_factors_account():
    foot = (
        f"IBAN: {OTHER_IBAN}\n\n\nThis debt has been assigned to Kestrel Invoice Finance Ltd. Pay only to\n"
    )
    reading = read_sketch(invoice(foot=f"{foot}their account {IBAN}."))
    assert remarks(reading) == [(Topic.OTHER_PAYEE, "Kestrel Invoice Finance Ltd")]
    assert reading.value("iban") == IBAN
    assert {account.iban for account in reading.accounts} == {IBAN, OTHER_IBAN}
    assert not any(mark.startswith("iban:") for mark in reading.fingerprints)


def test_the_factors_account_may_stand_under_its_name_elsewhere():
    foot = f"IBAN {OTHER_IBAN}\nTHIS DEBT IS ASSIGNED TO KESTREL CAPITAL LTD WHO ALONE CAN BE PAID"
    reading = read_sketch(invoice(foot=foot + "\n" * 12 + f"Kestrel Capital Ltd\nIBAN {IBAN}"))
    assert (reading.value("iban"), remarks(reading)) == (IBAN, [(Topic.OTHER_PAYEE, "KESTREL CAPITAL LTD")])


def test_cash_on_delivery_is_put_to_a_person():
    assert remarks(read_sketch(invoice(foot="Zahlungsart: Nachnahme"))) == [(Topic.PAYMENT_TERM, "")]


@pytest.mark.parametrize(
    "foot",
    [
        "The refund will reach you shortly.",
        "This amount will be refunded to your card.",
        "Den Betrag überweisen wir in den nächsten Tagen auf Ihr Konto.",
        "Ce montant vous sera remboursé par virement.",
        "Kwotę zwrócimy przelewem.",
    ],
)
def test_a_promised_refund_is_remarked_on(foot):
    reading = read_sketch(invoice(title="^Credit Note", foot=foot))
    assert [remark.topic for remark in reading.remarks] == [Topic.REFUND]


def test_a_column_for_payments_that_holds_nothing_raises_no_doubt():
    totals = "Nettosumme    USt.     Endbetrag    Bereits bezahlt    Zu zahlen\n"
    totals += "100,00        20,00    120,00 EUR   0,00               120,00 EUR"
    assert read_sketch(invoice(totals=totals)).fields["amount_due"].confidence > 0.8


@pytest.mark.parametrize(
    ("word", "is_a_draft"), [("concept", True), ("conceptfactuur", True), ("concepto", False)]
)
def test_a_draft_in_one_language_is_a_column_in_another(word, is_a_draft):
    assert speaks_of("provisional", word) == is_a_draft


@pytest.mark.parametrize("text", ["Informacja o płatności: Zapłacono", "Our records: Paid"])
def test_paid_as_the_value_of_any_label_leaves_nothing_due(text):
    assert terms_of(text).nothing_due.field.value == "0.00"
