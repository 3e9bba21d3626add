"""Only a confirmed layout with no new wording skips review. The real reader is used."""

from dataclasses import replace
from decimal import Decimal

import pytest

from bench.training.layouts.drawing import draw
from reviews.approvals.models import Verdict
from reviews.checks.services import known_wording
from reviews.core.errors import RefusedError
from reviews.demo.samples import showcase_style
from reviews.payments.services import plans
from reviews.reviewing.services import review
from reviews.suppliers.services import merging
from tests.support.bills import STRANGER, make_bill, make_pdf, reading_of
from tests.support.invoices import (
    codes,
    correct,
    decide,
    fresh,
    process,
    receive,
    screened,
    submit,
    the_supplier,
)

pytestmark = [pytest.mark.slow, pytest.mark.real_history, pytest.mark.usefixtures("supplier")]

GREETING = "We wish you a restful holiday."
COLLECTED = "Tutar hesabinizdan otomatik olarak tahsil edilecektir."  # Turkish, which the reader lacks.
SETTLED = "A szamla kiegyenlitve, tovabbi teendo nincs."  # Hungarian.


def arrives(**changes):
    return process(receive(make_pdf(**changes)))


def paid_by_transfer(*invoices):
    return plans.plan_run(account=None, invoice_ids=[each.pk for each in invoices]).invoice_ids


@pytest.fixture
def first():
    return submit(arrives())


def test_a_suppliers_first_invoice_is_reviewed_and_its_second_is_not():
    invoice = arrives()
    assert (invoice.state, codes(invoice)) == ("needs_review", ["first_invoice"])
    invoice = submit(invoice)
    assert (invoice.state, invoice.round.snapshot.waivers) == ("awaiting_approval", ())
    assert arrives().state == "awaiting_approval"


def test_confirming_one_answers_the_others_that_wait():
    one, other = arrives(), arrives()
    submit(one)
    assert codes(fresh(other)) == []


def test_one_suppliers_history_says_nothing_of_another(first):
    the_supplier(STRANGER)
    assert codes(arrives(supplier=STRANGER)) == ["first_invoice"]


def test_a_new_layout_is_reviewed_once_and_the_old_one_stays_known(first):
    def restyled():
        return process(receive(draw(make_bill(), showcase_style(4, "en_GB")).data))

    invoice = restyled()
    assert "new layout" in invoice.findings.get(code="first_invoice").message
    submit(correct(invoice, waive="Read it."))
    assert [restyled().state, arrives().state] == ["awaiting_approval"] * 2


def test_an_e_invoice_needs_no_history():
    reading = replace(reading_of(make_bill()), exact=True, pages=())
    assert screened(reading=reading).state == "awaiting_approval"


def test_a_rejected_invoice_confirms_no_wording(first):
    decide(first, Verdict.REJECT, note="Forged.")
    assert codes(arrives()) == ["first_invoice"]


def test_a_new_sentence_is_marked_and_once_accepted_is_not_asked_again(first):
    invoice = arrives(note=GREETING)
    (finding,) = invoice.findings.all()
    assert (finding.code, GREETING in finding.message) == ("new_wording", True)
    with pytest.raises(review.OpenFindingsError):
        submit(invoice)
    invoice = submit(correct(fresh(invoice), answer={"new_wording": ""}))
    assert invoice.round.snapshot.waivers == ()
    assert arrives(note=GREETING).state == "awaiting_approval"


def test_an_answer_that_is_no_choice_is_refused_and_names_the_choices(first):
    with pytest.raises(RefusedError, match="accept, direct_debit"):
        correct(arrives(note=GREETING), answer={"new_wording": "maybe"})


@pytest.mark.parametrize(("note", "meaning"), [(COLLECTED, "direct_debit"), (SETTLED, "already_paid")])
def test_a_meaning_keeps_this_invoice_and_the_next_out_of_the_bank_file(first, note, meaning):
    waiting = arrives(note=note)
    marked = decide(submit(correct(arrives(note=note), answer={"new_wording": meaning})), note="Seen.")
    following = arrives(note=note)
    assert codes(following) == codes(fresh(waiting)) == ["not_by_transfer"]
    following = decide(submit(correct(following, waive="As usual.")), note="Seen.")
    plain = decide(arrives(), note="Seen.")
    assert paid_by_transfer(marked, following, plain) == [plain.pk]


def test_a_meaning_is_kept_even_if_the_invoice_is_then_rejected(first, reviewer):
    invoice = correct(arrives(note=SETTLED), answer={"new_wording": "already_paid"})
    review.reject(invoice_id=invoice.pk, revision=invoice.revision, actor=reviewer, note="Only a receipt.")
    assert codes(arrives(note=SETTLED)) == ["not_by_transfer"]


def test_an_answer_lapses_when_the_field_is_changed_against_it(first):
    invoice = correct(arrives(note=SETTLED), answer={"new_wording": "already_paid"})
    assert (invoice.amount_to_pay, codes(invoice)) == (0, [])
    assert "new_wording" in codes(correct(invoice, amount_due=None))


@pytest.mark.parametrize("change", [{"payment_method": "direct_debit"}, {"amount_due": Decimal(0)}])
def test_a_first_invoice_that_is_kept_from_a_transfer_casts_doubt_on_its_wording(change):
    submit(correct(arrives(note=COLLECTED), **change))
    second = arrives(note=COLLECTED)
    assert codes(second) == ["not_by_transfer"]
    assert codes(correct(second, waive="Fine.")) == ["not_by_transfer"]  # It has no default answer.

    plain = arrives()
    submit(correct(plain, answer={"not_by_transfer": "unpaid" if "amount_due" in change else "transfer"}))
    assert arrives().state == "awaiting_approval"
    assert codes(arrives(note=COLLECTED)) == ["not_by_transfer"]


def test_a_sentence_can_be_taught_to_mean_a_correction(first):
    invoice = arrives(note=f"Helyesbito szamla, eredeti {first.invoice_number} helyett.")
    invoice = correct(invoice, answer={"new_wording": "corrects"})
    assert invoice.findings.get(code="corrects_invoice").other_invoice == first
    submit(correct(invoice, answer={"corrects_invoice": "replaces"}))
    assert fresh(first).failure_reason == "cancelled"

    plain = arrives()
    later = arrives(note=f"Helyesbito szamla, eredeti {plain.invoice_number} helyett.")
    assert [(f.code, f.other_invoice) for f in later.findings.all()] == [("corrects_invoice", plain)]


def test_sending_back_keeps_the_answers(first, manager):
    invoice = submit(correct(arrives(note=COLLECTED), answer={"new_wording": "direct_debit"}))
    invoice = submit(decide(invoice, Verdict.SEND_BACK, note="Wrong date."))
    assert invoice.round.snapshot.payment_method == "direct_debit"
    assert codes(arrives(note=COLLECTED)) == ["not_by_transfer"]


def test_a_merge_keeps_what_both_records_knew(first, supplier, reviewer):
    decide(submit(correct(arrives(note=COLLECTED), answer={"new_wording": "direct_debit"})), note="Seen.")
    kept = the_supplier(STRANGER)
    submit(arrives(supplier=STRANGER))
    merging.merge(supplier_id=supplier.pk, into_id=kept.pk, actor=reviewer, note="One firm.")
    assert "not_by_transfer" in codes(arrives(note=COLLECTED))


def test_an_admin_can_clear_a_meaning(first, supplier, admin):
    submit(correct(arrives(note=GREETING), answer={"new_wording": "card"}))
    known_wording.forget_wording(
        supplier=supplier, actor=admin, wording_id=supplier.wordings.get(meaning="card").pk
    )
    assert codes(arrives(note=GREETING)) == ["new_wording"]


def test_the_manager_reads_a_sentence_that_the_reviewer_accepted(first):
    invoice = submit(correct(arrives(note=SETTLED), answer={"new_wording": "accept"}))
    assert SETTLED in " ".join(invoice.round.snapshot.cautions)


@pytest.mark.parametrize("meaning", ["already_paid", "direct_debit"])
def test_changing_an_answer_undoes_it(first, meaning):
    invoice = correct(arrives(note=GREETING), answer={"new_wording": meaning})
    invoice = decide(submit(correct(invoice, answer={"new_wording": "accept"})), note="Seen.")
    assert paid_by_transfer(invoice) == [invoice.pk]


def test_a_new_layout_hides_no_new_sentence(first):
    invoice = process(receive(draw(make_bill(note="Squared in cash."), showcase_style(5, "de_DE")).data))
    messages = list(invoice.findings.filter(code="new_wording").values_list("message", flat=True))
    assert "New for this supplier: “Squared in cash.”" in messages
    assert messages[-1].startswith("Also new")
