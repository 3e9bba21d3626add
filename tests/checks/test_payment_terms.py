"""What a document says about payment decides what is paid, how and to whom."""

from dataclasses import replace
from decimal import Decimal

import pytest

from extraction.reading import Line, PrintedAccount, Remark, Topic
from reviews.approvals.models import Verdict
from reviews.payments.services import payability, plans
from reviews.processing.services import failures
from reviews.reviewing.services import review
from reviews.suppliers.services import bank_accounts, suppliers
from tests.support.bills import IBAN, OTHER_IBAN, SELLER, STRANGER, make_bill, reading_of
from tests.support.invoices import (
    codes,
    correct,
    decide,
    fresh,
    invoice_in,
    screened,
    submit,
    the_supplier,
)

pytestmark = pytest.mark.usefixtures("supplier")

FACTOR = Remark(Topic.OTHER_PAYEE, "This debt is assigned to Ledgerline Finance.", "Ledgerline Finance")


def saying(*remarks, bill=None, accounts=(), exact=False, **values):
    bill = bill or make_bill()
    reading = replace(reading_of(bill, **values), remarks=remarks, accounts=accounts, exact=exact)
    return screened(bill, reading=reading)


def approved(invoice):
    return decide(submit(invoice) if invoice.state == "needs_review" else invoice, note="Seen.")


def transfers():
    lines = plans.plan_run(account=None).lines
    return [(line.transfer.account.iban, str(line.transfer.amount)) for line in lines]


def correcting(original, total="120.00", **bill):
    remark = Remark(Topic.CORRECTS, f"Replaces {original}", original)
    return saying(remark, bill=make_bill(**bill), total=total, subtotal=None, tax=None)


@pytest.mark.parametrize("method", ["direct_debit", "card"])
def test_a_bill_that_is_collected_stays_out_of_the_file_even_when_waived(method):
    invoice = saying(payment_method=method)
    assert codes(invoice) == ["not_by_transfer"]
    assert approved(correct(invoice, waive="Fine.")).round.snapshot.payment_method == method
    assert transfers() == []


def test_overruling_it_takes_a_reason_that_the_manager_sees():
    invoice = correct(saying(payment_method="direct_debit"), payment_method="transfer")
    assert codes(correct(invoice, answer={"not_by_transfer": "transfer"})) == ["not_by_transfer"]
    invoice = approved(correct(fresh(invoice), waive="The debit bounced."))
    assert "Pay it by transfer" in invoice.round.snapshot.waivers[0]
    assert transfers() == [(IBAN, "120.00")]


def test_a_supplier_can_be_marked_as_collecting_from_the_review():
    submit(correct(saying(payment_method="direct_debit"), answer={"not_by_transfer": "always"}))
    assert saying(payment_method="direct_debit").state == "awaiting_approval"


@pytest.mark.parametrize(("due", "typed"), [("0.00", None), ("70.00", Decimal(120))])
def test_paying_more_than_the_document_asks_takes_a_reason(due, typed):
    assert codes(correct(saying(amount_due=due, unsure=["invoice_date"]), amount_due=typed)) == [
        "amount_raised",
        "low_confidence",
    ]


def test_an_amount_due_that_repeats_the_total_follows_its_correction():
    invoice = saying(total="12.00", amount_due="12.00")
    assert approved(correct(invoice, total=Decimal(120))).round.snapshot.amount_to_pay == 120


def test_any_other_amount_due_is_marked_when_the_total_is_corrected():
    invoice = correct(saying(total="12.00", amount_due="10.00"), confirm=["amount_due"])
    invoice = correct(invoice, total=Decimal(120))
    assert [(f.code, f.field) for f in invoice.findings.all()] == [("low_confidence", "amount_due")]


@pytest.mark.parametrize(
    ("total", "due", "paid"),
    [
        ("84.70", "85.00", "85.00"),
        ("84.73", "84.75", "84.75"),
        ("84.70", "85.07", "84.70"),
        ("84", "90", "84.00"),
    ],
)
def test_rounding_up_is_paid_but_an_old_balance_is_not(total, due, paid):
    approved(saying(total=total, amount_due=due, subtotal=None))
    assert transfers() == [(IBAN, paid)]


def test_an_e_invoice_that_would_not_be_paid_as_it_asks_stops():
    assert codes(saying(exact=True, amount_due="120.37")) == ["payment_term"]


def test_an_unusual_term_stops_an_e_invoice():
    invoice = saying(Remark(Topic.PAYMENT_TERM, "It is marked as for information only."), exact=True)
    assert codes(invoice) == ["payment_term"]


def test_an_unexplained_amount_is_asked_about_until_it_is_deducted_or_accepted():
    def stating(amount):
        return saying(Remark(Topic.UNEXPLAINED_AMOUNT, f"Eloleg {amount}", amount))

    invoice = stating("20.00")
    assert codes(invoice) == ["unexplained_amount"]
    assert approved(correct(invoice, amount_due=Decimal(100))).amount_to_pay == 100
    invoice = stating("20.00")
    assert codes(invoice) == ["unexplained_amount"]
    assert approved(correct(invoice, answer={"unexplained_amount": ""})).round.snapshot.waivers
    assert (codes(stating("20.00")), codes(stating("25.00"))) == ([], ["unexplained_amount"])


def test_every_line_of_a_long_invoice_is_kept():
    bill = make_bill()
    lines = tuple(Line(f"Call {number}", "0.05") for number in range(2000))
    invoice = screened(bill, reading=replace(reading_of(bill, unsure=["total"]), lines=lines))
    assert len(submit(correct(invoice, confirm=["total"])).lines) == 2000


def test_a_gb_iban_on_file_matches_its_own_sort_code_and_number():
    assert saying(iban=None, bank_code=IBAN[8:14], account_number=IBAN[14:]).state == "awaiting_approval"


@pytest.mark.parametrize(
    ("bank_code", "number"), [("404784", IBAN[14:]), (IBAN[8:14], "70872490"), ("021000021", "123456789")]
)
def test_another_sort_code_or_routing_number_is_a_changed_account(bank_code, number):
    assert codes(saying(iban=None, bank_code=bank_code, account_number=number)) == ["bank_account_changed"]


def test_a_printed_sort_code_can_be_proposed_and_is_paid_once_verified(supplier, reviewer, payer):
    invoice = saying(iban=None, bank_code="404784", account_number="70872490")
    work = review.ReviewInput(invoice.details, propose_account=True)
    review.correct(invoice_id=invoice.pk, revision=invoice.revision, review=work, actor=reviewer)
    bank_accounts.verify(account_id=supplier.accounts.unverified().get().pk, actor=payer, note="Called.")
    assert submit(fresh(invoice)).round.snapshot.bank_account == "404784 / 70872490"


def test_an_account_of_a_supplier_with_none_on_file_is_a_finding(reviewer):
    suppliers.save(values={"name": STRANGER.name}, actor=reviewer)
    assert codes(screened(make_bill(supplier=STRANGER))) == ["bank_account_changed"]


def test_a_further_printed_account_is_asked_about_once_and_never_paid():
    both = (PrintedAccount(IBAN), PrintedAccount(OTHER_IBAN))
    invoice = saying(accounts=both)
    assert OTHER_IBAN in invoice.findings.get(code="bank_account_changed").message
    approved(correct(invoice, waive="Their second bank."))
    approved(second := saying(accounts=both, iban=OTHER_IBAN))
    assert (second.state, transfers()) == ("awaiting_approval", [(IBAN, "120.00")] * 2)
    assert codes(saying(iban=OTHER_IBAN)) == ["bank_account_changed"]


@pytest.mark.parametrize("owner", [SELLER, STRANGER])
def test_a_retired_account_says_who_retired_it_and_why(owner, reviewer, payer):
    iban = "FR1420041010050500013M02606"
    account = bank_accounts.propose(supplier=the_supplier(owner), iban=iban, actor=reviewer)
    bank_accounts.retire(account_id=account.pk, actor=payer, note="Fraud attempt.")
    message = saying(iban=iban).findings.get(code="bank_account_changed").message
    assert f"{payer} retired it" in message
    assert "Fraud attempt." in message


def test_an_assigned_debt_is_paid_to_the_factor_and_only_once_its_account_is_verified(supplier, payer):
    invoice = saying(FACTOR, iban=OTHER_IBAN, accounts=(PrintedAccount(IBAN), PrintedAccount(OTHER_IBAN)))
    assert "Ledgerline Finance" in invoice.findings.get(code="other_payee").message
    invoice = approved(correct(invoice, waive="Their letter of March."))
    assert (invoice.round.snapshot.payee, transfers()) == ("Ledgerline Finance", [])
    bank_accounts.verify(account_id=invoice.round.bank_account_id, actor=payer, note="Called.")
    assert transfers() == [(OTHER_IBAN, "120.00")]
    assert saying(FACTOR, iban=OTHER_IBAN).state == "awaiting_approval"


@pytest.mark.parametrize("iban", [IBAN, None])
def test_a_plain_waiver_never_sends_an_assigned_debt_to_the_supplier(iban):
    invoice = correct(saying(FACTOR, iban=iban), waive="Fine.")
    assert codes(invoice) == ["other_payee"]
    approved(correct(invoice, waive="The assignment was revoked.", answer={"other_payee": "supplier"}))
    assert transfers() == [(IBAN, "120.00")]


def test_the_answer_to_pay_the_supplier_passes_over_a_factors_account(supplier, reviewer, payer):
    account = bank_accounts.propose(
        supplier=supplier, iban=OTHER_IBAN, holder_name="Ledgerline Finance", actor=reviewer
    )
    bank_accounts.verify(account_id=account.pk, actor=payer, note="Called.")
    approved(correct(saying(FACTOR, iban=None), waive="It was revoked.", answer={"other_payee": "supplier"}))
    assert transfers() == [(IBAN, "120.00")]


@pytest.mark.parametrize(("answer", "paid"), [("replaces", ["90.00"]), ("adds", ["120.00", "90.00"])])
def test_an_unpaid_original_waits_for_the_answer_on_its_correction(answer, paid):
    original = invoice_in("payment_ready")
    invoice = correcting(original.invoice_number, "90.00")
    (finding,) = invoice.findings.all()
    assert (finding.code, finding.other_invoice) == ("corrects_invoice", original)
    assert "ready to pay" in finding.message
    assert list(payability.find_approval_problems([original])) == [original.pk]
    invoice = correct(invoice, waive="Fine.")
    assert codes(invoice) == ["corrects_invoice"]
    approved(correct(invoice, answer={"corrects_invoice": answer}))
    assert [amount for _, amount in transfers()] == paid


@pytest.mark.parametrize(("total", "left"), [("150.00", 30), ("120.00", 0), ("90.00", 0)])
@pytest.mark.parametrize("state", ["exported", "paid"])
def test_replacing_a_paid_invoice_pays_only_the_difference(state, total, left):
    original = invoice_in(state)
    invoice = approved(
        correct(correcting(original.invoice_number, total), answer={"corrects_invoice": "replaces"})
    )
    assert (invoice.amount_to_pay, invoice.replaces, fresh(original).state) == (left, original, state)


def test_changing_the_answer_to_adds_restores_the_amount():
    invoice = correcting(invoice_in("paid").invoice_number, "150.00")
    invoice = correct(invoice, answer={"corrects_invoice": "replaces"})
    assert correct(invoice, answer={"corrects_invoice": "adds"}).amount_to_pay == 150


def test_a_second_correction_replaces_the_first_and_still_counts_what_was_paid():
    number = invoice_in("paid").invoice_number
    first = approved(correct(correcting(number, "150.00"), answer={"corrects_invoice": "replaces"}))
    approved(correct(correcting(number, "160.00"), answer={"corrects_invoice": "replaces"}))
    assert (fresh(first).failure_reason, transfers()) == ("cancelled", [(IBAN, "40.00")])


def test_a_correction_with_the_same_number_and_total_is_not_closed_as_a_duplicate():
    original = invoice_in("payment_ready")
    invoice = correcting("", number=original.invoice_number, po_number="PO-2")
    assert codes(invoice) == ["corrects_invoice", "possible_duplicate"]
    approved(correct(invoice, waive="New order number.", answer={"corrects_invoice": "replaces"}))
    assert transfers() == [(IBAN, "120.00")]


def test_an_original_that_arrives_after_its_correction_is_stopped():
    approved(correct(correcting("INV-5", "90.00"), answer={"corrects_invoice": "replaces"}))
    late = screened(make_bill(number="INV-5"))
    assert codes(correct(late, waive="Fine.")) == ["corrects_invoice"]


def test_a_correction_that_names_no_invoice_offers_the_latest():
    original = invoice_in("awaiting_approval")
    submit(correct(correcting("", "90.00"), answer={"corrects_invoice": f"replaces-{original.pk}"}))
    assert fresh(original).failure_reason == "cancelled"


def test_a_rejected_correction_frees_its_original(reviewer):
    original = invoice_in("payment_ready")
    invoice = correcting(original.invoice_number, "90.00")
    review.reject(invoice_id=invoice.pk, revision=invoice.revision, actor=reviewer, note="Not agreed.")
    assert transfers() == [(IBAN, "120.00")]


def test_a_file_with_several_invoices_is_not_closed_as_a_copy_of_its_first():
    bill = make_bill()
    screened(bill)
    reading = replace(reading_of(bill), several_invoices=True)
    invoice = screened(replace(bill, note="And another."), reading=reading)
    assert (invoice.state, "several_invoices" in codes(invoice)) == ("needs_review", True)


@pytest.mark.parametrize(("answer", "paid"), [("", "120.00"), ("unpaid", "100.00")])
def test_a_credit_that_will_be_paid_back_is_not_set_off_by_default(answer, paid):
    promise = Remark(Topic.REFUND, "We will refund this amount.")
    credit = saying(promise, bill=make_bill(kind="credit_note"), total="20.00", subtotal=None)
    approved(correct(credit, answer={"not_by_transfer": answer}))
    invoice_in("payment_ready")
    assert transfers() == [(IBAN, paid)]


@pytest.mark.parametrize("stop", ["reject", "cancel"])
def test_stopping_a_submitted_correction_reopens_its_original(stop, admin):
    original = invoice_in("payment_ready")
    invoice = submit(
        correct(correcting(original.invoice_number, "90.00"), answer={"corrects_invoice": "replaces"})
    )
    assert fresh(original).failure_reason == "cancelled"
    if stop == "reject":
        decide(invoice, Verdict.REJECT, note="Not agreed.")
    else:
        failures.cancel(invoice_id=invoice.pk, actor=admin, note="Withdrawn.")
    approved(fresh(original))
    assert transfers() == [(IBAN, "120.00")]


def test_a_factor_on_file_is_paid_though_its_account_is_not_printed(supplier, reviewer, payer):
    account = bank_accounts.propose(
        supplier=supplier, iban=OTHER_IBAN, holder_name="Ledgerline Finance", actor=reviewer
    )
    bank_accounts.verify(account_id=account.pk, actor=payer, note="Called.")
    approved(correct(saying(FACTOR, iban=None), waive="Fine."))
    assert transfers() == [(OTHER_IBAN, "120.00")]


def test_a_printed_term_can_be_answered_as_already_paid():
    invoice = saying(Remark(Topic.PAYMENT_TERM, "Cleaning, paid in cash on the day", page=1))
    assert approved(correct(invoice, answer={"payment_term": "already_paid"})).amount_to_pay == 0


def test_the_manager_is_warned_of_a_doubtful_amount_due():
    invoice = submit(correct(saying(amount_due="20.00", unsure=["amount_due"]), confirm=["amount_due"]))
    assert "may be misread" in " ".join(invoice.round.snapshot.cautions)
