"""An invoice that its receipt shows to be paid is not paid again, and no other receipt marks it paid."""

from datetime import date
from decimal import Decimal

import pytest
from reportlab.graphics.barcode.qr import QrCodeWidget
from reportlab.graphics.shapes import Drawing

from reviews.audit.services import verification
from reviews.checks.services import checking
from reviews.core.lock import locked_invoice
from reviews.intake.models import Mail
from reviews.invoices.models import Invoice, Reason
from reviews.payments.services import plans, voiding
from reviews.processing.services import failures
from tests.extraction.sketches import typeset
from tests.intake.papers import joined, mail_in, receipt, take_in
from tests.intake.test_attachment_grouping import listed
from tests.intake.test_unpack import zipped
from tests.ledger.test_corrections import correction
from tests.payments.test_credits import approve, pay_all
from tests.support.bills import SELLER, STRANGER, make_bill, pdf_of
from tests.support.invoices import codes, correct, fresh, invoice_in

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("company", "supplier")]

NUMBER, DATED = "INV-5120", "Date: 16 March 2026"
BILL = pdf_of(make_bill(number=NUMBER))
ITS_RECEIPTS = {
    "one number": receipt(f"Invoice number: {NUMBER}", DATED),
    "two numbers": receipt("Receipt number: 2291-7730", f"Invoice number: {NUMBER}", DATED),
    "only its own number": receipt("Receipt number: 2291-7730", DATED, paid="Total     120.00 EUR"),
    "in German": receipt(
        f"Rechnungsnummer: {NUMBER}", "Datum: 16.03.2026", title="Quittung", paid="Betrag     120,00 EUR"
    ),
    "a confirmation": receipt(
        f"Invoice number: {NUMBER}",
        DATED,
        "We have received your payment. Thank you.",
        title="Payment confirmation",
        paid="Total     120.00 EUR",
    ),
    "a paid copy": pdf_of(make_bill(number=NUMBER, prepaid=Decimal("120.00"))),
}
PART_PAYMENT = receipt("Receipt number: 77", f"Invoice number: {NUMBER}", DATED, paid="Total     50.00 EUR")


def bill_with(proof, order=1):
    mail_in(dict([("bill.pdf", BILL), ("receipt.pdf", proof)][::order]))
    return Invoice.objects.get(file_name="bill.pdf"), Invoice.objects.get(file_name="receipt.pdf")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("proof", ITS_RECEIPTS.values(), ids=ITS_RECEIPTS)
def test_an_invoice_with_its_receipt_is_one_invoice_that_is_paid_already(proof, order):
    bill, filed = bill_with(proof, order)
    assert (listed(), filed.supports, bill.total, bill.amount_to_pay) == (["bill.pdf"], bill, 120, 0)
    event = bill.events.get(action="apply_receipt")
    assert (event.changes["amount_due"][1], "receipt.pdf" in event.note) == ("0.00", True)
    assert (bill.hold_until, list(verification.find_problems())) == (None, [])


def test_an_invoice_stays_paid_through_a_recheck_and_a_correction():
    files = {"bill.pdf": pdf_of(make_bill(number=NUMBER, po_number="")), "r.pdf": ITS_RECEIPTS["two numbers"]}
    bill, _ = take_in(zipped(files), "both.zip")
    assert "missing_po" in codes(bill)
    checking.recheck_outside_lock(Invoice.objects.all())
    assert correct(fresh(bill), po_number="PO-1").amount_to_pay == 0


@pytest.mark.parametrize(
    "proof",
    [
        receipt("Receipt number: 77", DATED, paid="Total     50.00 EUR"),
        receipt("Receipt number: 77", "Invoice number: INV-5007", DATED),
        receipt("Invoice number: 88", DATED),
        receipt("Receipt number: 77", "For INV-5007", DATED),
        receipt("Receipt number: 77", DATED, paid="Total     120.00 USD"),
        pdf_of(make_bill(prepaid=Decimal("120.00"), note=f"Follows our invoice {NUMBER}.")),
    ],
    ids=["amount", "invoice", "labelled number", "series", "currency", "later invoice"],
)
def test_a_receipt_for_something_else_leaves_the_invoice_to_be_paid(proof):
    bill, other = bill_with(proof)
    assert (bill.amount_to_pay, bill.hold_until, other.filed_as) == (120, None, "")


@pytest.mark.parametrize(
    "proof",
    [
        PART_PAYMENT,
        receipt("Receipt number: 77", "Date: 16 February 2026"),
        receipt("Receipt number: 77", DATED, supplier=STRANGER.name),
        receipt(f"Szamla {NUMBER}", "2026.03.16.", title="Nyugta", paid="Fizetve     120,00 EUR"),
    ],
    ids=["in part", "older", "another name", "unknown language"],
)
def test_a_receipt_that_may_be_for_it_holds_the_invoice(proof, reviewer):
    bill, _ = bill_with(proof)
    assert (bill.amount_to_pay, "may be for this invoice" in bill.hold_reason) == (120, True)
    assert reviewer.notices.filter(text__contains="may be paid already").exists()


def test_a_copy_of_a_bare_invoice_holds_nothing():
    lines = f"Invoice number: {NUMBER}", DATED, "Consulting     120.00"
    (bill,) = take_in(receipt(*lines, title="Invoice", paid="Total     120.00 EUR"))
    take_in(receipt(*lines, "Copy", title="Invoice", paid="Total     120.00 EUR"))
    assert fresh(bill).hold_until is None


def test_a_payment_slip_is_no_receipt():
    code = QrCodeWidget(f"BCD\n002\n1\nSCT\n\n{SELLER.name}\n{SELLER.iban}\nEUR120.00\n\n\n{NUMBER}")
    slip = typeset(
        f"^Receipt\n{SELLER.name}\nInvoice number: {NUMBER}\nTotal     120.00 EUR",
        decorate=lambda canvas: Drawing(100, 100, code).drawOn(canvas, 300, 400),
    )
    bill, _ = bill_with(slip)
    assert (bill.amount_to_pay, bill.hold_until) == (120, None)


def test_the_receipt_for_a_deposit_that_is_deducted_changes_nothing():
    proof = receipt("Receipt number: 77", f"Invoice number: {NUMBER}", DATED, paid="Total     60.00 EUR")
    bill, _ = mail_in({"a.pdf": pdf_of(make_bill(number=NUMBER, prepaid=Decimal(60))), "b.pdf": proof})
    assert (bill.amount_to_pay, bill.hold_until) == (60, None)


def test_a_receipt_that_fits_two_invoices_marks_neither():
    files = {"a.pdf": BILL, "b.pdf": pdf_of(make_bill()), "r.pdf": ITS_RECEIPTS["only its own number"]}
    assert [(each.amount_to_pay, bool(each.hold_until)) for each in mail_in(files)[:2]] == [(120, True)] * 2


@pytest.mark.parametrize("state", ["needs_review", "awaiting_approval", "payment_ready"])
@pytest.mark.parametrize("proof", ["one number", "two numbers", "a paid copy"])
def test_a_later_receipt_brings_an_unpaid_invoice_back_with_nothing_to_pay(state, proof, reviewer):
    bill = invoice_in(state, number=NUMBER)
    (filed,) = mail_in({"receipt.pdf": ITS_RECEIPTS[proof]})
    bill = fresh(bill)
    assert (bill.state, bill.amount_to_pay, filed.supports) == ("needs_review", 0, bill)
    assert reviewer.notices.filter(path=bill.get_absolute_url(), seen=False).exists()
    assert [*Mail.objects.tasks(), *verification.find_problems()] == []


def test_an_invoice_that_comes_again_with_its_receipt_marks_the_first():
    first = invoice_in("payment_ready", number=NUMBER)
    _, filed = bill_with(ITS_RECEIPTS["only its own number"])
    assert (fresh(first).amount_to_pay, filed.supports) == (0, first)


@pytest.mark.parametrize(
    "proof", [PART_PAYMENT, ITS_RECEIPTS["only its own number"]], ids=["part", "unnamed"]
)
def test_a_later_receipt_that_may_be_for_it_holds_an_approved_invoice(proof):
    bill = invoice_in("payment_ready", number=NUMBER)
    take_in(proof)
    assert (fresh(bill).amount_to_pay, bool(fresh(bill).hold_until)) == (120, True)


@pytest.mark.parametrize(("state", "is_told"), [("exported", True), ("paid", False)])
def test_the_receipt_for_our_own_payment_is_filed_with_its_invoice(state, is_told, payer):
    bill = invoice_in(state, number=NUMBER)
    next_months = invoice_in("payment_ready", issued=date(2026, 3, 15))
    (filed,) = take_in(ITS_RECEIPTS["two numbers"])
    assert (filed.supports, fresh(bill).amount_to_pay, fresh(next_months).hold_until) == (bill, 120, None)
    assert payer.notices.filter(text__contains="A receipt has arrived").exists() == is_told


def test_an_invoice_whose_receipt_came_first_is_held():
    take_in(receipt("Receipt number: 2291-7730", f"For {NUMBER}", DATED))
    (bill,) = take_in(BILL)
    assert "may be for this invoice" in bill.hold_reason


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("proof", ["one number", "two numbers", "only its own number"])
def test_an_invoice_with_its_receipt_in_one_pdf_does_not_go_on_to_be_paid(proof, order):
    (both,) = take_in(joined(*[BILL, ITS_RECEIPTS[proof]][::order]))
    assert both.amount_to_pay == 0 or "is a receipt" in both.hold_reason


@pytest.mark.parametrize("proof", ["one number", "only its own number", "a paid copy"])
def test_a_receipt_that_came_first_counts_even_if_it_was_cancelled(proof, reviewer):
    (first,) = take_in(ITS_RECEIPTS[proof])
    failures.cancel(invoice_id=first.pk, actor=reviewer, note="It is only a receipt.")
    (bill,) = take_in(BILL)
    assert "may be for this invoice" in bill.hold_reason


def test_last_months_receipt_holds_no_new_invoice():
    take_in(receipt("Receipt number: 77", "Date: 16 February 2026"))
    assert take_in(BILL)[0].hold_until is None


@pytest.mark.parametrize(
    ("proof", "result"), [("two numbers", (0, False)), ("only its own number", (120, True))]
)
def test_a_receipt_reaches_an_invoice_that_has_timed_out(proof, result, admin):
    with locked_invoice(invoice_in("awaiting_approval", number=NUMBER).pk) as bill:
        failures.fail(bill, Reason.APPROVAL_TIMEOUT, "Nobody acted.")
    take_in(ITS_RECEIPTS[proof])
    failures.reopen(invoice_id=bill.pk, actor=admin)
    assert (fresh(bill).amount_to_pay, bool(fresh(bill).hold_until)) == result
    assert list(verification.find_problems()) == []


def test_a_receipt_that_came_during_a_run_still_counts_once_that_is_voided(payer, manager):
    bill = invoice_in("exported", number=NUMBER)
    take_in(ITS_RECEIPTS["two numbers"])
    run_id = bill.payments.get().run_id
    voiding.request_void(run_id=run_id, actor=payer, note="Never sent.")
    voiding.confirm_void(run_id=run_id, actor=manager, note="Agreed.")
    assert "A receipt has arrived" in plans.left_out_reason(approve(bill))
    assert pay_all(pay_anyway=[bill.pk], note="They sent the receipt by mistake.") == ["120.00"]


@pytest.mark.parametrize("times", [1, 2])
def test_the_correction_of_a_receipted_invoice_is_not_paid_in_full_unasked(times):
    bill, _ = bill_with(ITS_RECEIPTS["two numbers"])
    last = [correction(NUMBER, f"15{count}.00") for count in range(times)][-1]
    assert f"This replaces invoice #{bill.pk}, which may have been paid" in plans.left_out_reason(last)
