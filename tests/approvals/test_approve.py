"""A decision counts once, only for what was seen, and never for the manager's own work."""

from dataclasses import replace
from decimal import Decimal

import pytest

from reviews.accounts.models import Role
from reviews.accounts.services import users
from reviews.approvals.models import Decision, Verdict
from reviews.approvals.selectors import approvers
from reviews.approvals.services import approvals
from reviews.core.errors import NotPermittedError, RefusedError, StaleError
from reviews.notifications.models import Notice
from reviews.suppliers.services import bank_accounts
from tests.support.bills import OTHER_IBAN, SELLER, make_bill
from tests.support.invoices import actions, correct, decide, fresh, invoice_in, screened, seen, submit
from tests.support.people import make_user, set_policy

pytestmark = pytest.mark.django_db


def test_an_approval_names_the_person_the_round_and_what_was_seen(manager):
    invoice = decide(invoice_in("awaiting_approval"), note="Fine.")
    event = invoice.events.last()
    assert (invoice.state, event.actor, event.note) == ("payment_ready", manager, "Fine.")
    assert (event.data["round"], event.data["digest"]) == (1, invoice.round.digest)
    assert invoice.round.closed_at is not None
    assert invoice.round.snapshot.amount_to_pay == Decimal("120.00")
    assert invoice.round.snapshot.file_sha256 == invoice.document.sha256


@pytest.mark.parametrize("second", Verdict.values)
@pytest.mark.parametrize("first", Verdict.values)
def test_a_second_decision_is_refused_and_recorded(first, second):
    invoice, other = invoice_in("awaiting_approval"), make_user("morgan", "manager")
    state = decide(invoice, first, note="First.").state
    with pytest.raises(StaleError, match="by manager"):
        decide(invoice, second, actor=other, note="Second.")
    refusal = invoice.events.last()
    assert (fresh(invoice).state, Decision.objects.count()) == (state, 1)
    assert (refusal.action, refusal.actor, refusal.data["verdict"]) == ("decision_refused", other, second)


def test_a_page_from_an_earlier_round_is_stale_even_if_the_edit_was_undone():
    stale = invoice_in("awaiting_approval")
    invoice = correct(decide(stale, "send_back", note="Look again."), po_number="PO-2")
    invoice = submit(correct(invoice, po_number=stale.po_number))
    assert replace(invoice.round.snapshot, cautions=()) == stale.round.snapshot
    with pytest.raises(StaleError):
        decide(stale)
    assert actions(invoice)[-1] == "decision_refused"
    assert decide(invoice).state == "payment_ready"


def test_the_digest_of_another_snapshot_is_refused(manager):
    invoice, other = invoice_in("awaiting_approval"), invoice_in("awaiting_approval")
    wrong = replace(seen(invoice), digest=other.round.digest)
    with pytest.raises(StaleError, match="has changed"):
        approvals.decide(seen=wrong, verdict=Verdict.APPROVE, actor=manager)


def test_a_verdict_given_as_text_means_what_it_says():
    both = make_user("sam", "reviewer", "manager")
    invoice = edited_by(both)
    with pytest.raises(NotPermittedError, match="You worked on"):
        approvals.decide(seen=seen(invoice), verdict="approve", actor=both)
    rejected = approvals.decide(seen=seen(invoice), verdict="reject", actor=both, note="Not ours.")
    assert rejected.state == "failed"


def test_the_reviewers_hear_of_a_send_back_once_its_submitter_is_none_of_them(reviewer, admin):
    sam = make_user("sam", "reviewer", "payer")
    invoice = submit(correct(invoice_in("needs_review"), confirm=["total"]), actor=sam)
    users.save_user(user_id=sam.pk, values={"is_reviewer": False}, actor=admin)
    decide(invoice, "send_back", note="Look again.")
    assert [notice.user for notice in Notice.objects.filter(event__action="send_back")] == [reviewer]


def edited_by(person):
    return submit(correct(invoice_in("needs_review"), confirm=["total"], po_number="PO-2", actor=person))


def confirmed_by(person):
    return submit(correct(invoice_in("needs_review"), confirm=["total"], actor=person))


def waived_by(person):
    return submit(correct(screened(po_number=None), waive="Agreed by phone.", actor=person))


def submitted_by(person):
    return submit(correct(invoice_in("needs_review"), confirm=["total"]), actor=person)


def edited_in_an_earlier_round_by(person):
    return submit(decide(edited_by(person), "send_back", note="Look again."))


def with_an_account_entered_by(person):
    supplier, other = invoice_in("needs_review").supplier, make_user("pat", "payer")
    account = bank_accounts.propose(supplier=supplier, iban=OTHER_IBAN, actor=person)
    bank_accounts.verify(account_id=account.pk, actor=other, note="Called them.")
    return screened(make_bill(supplier=replace(SELLER, iban=OTHER_IBAN)))


OWN_WORK = [
    edited_by,
    confirmed_by,
    waived_by,
    submitted_by,
    edited_in_an_earlier_round_by,
    with_an_account_entered_by,
]


@pytest.mark.parametrize("worked_on", OWN_WORK)
def test_nobody_approves_their_own_work_not_even_a_superuser(worked_on, manager):
    person = make_user("sam", *Role, is_superuser=True)
    invoice = worked_on(person)
    with pytest.raises(NotPermittedError, match="another manager"):
        decide(invoice, actor=person, note="Mine.")
    assert actions(invoice)[-1] == "decision_refused"
    assert list(approvers.waiting_for(person)) == []
    assert list(approvers.waiting_for(manager)) == [invoice]
    assert decide(invoice, note="Checked.").events.last().data["own_work"] is False


@pytest.mark.parametrize("worked_on", [edited_by, with_an_account_entered_by])
def test_a_small_team_may_approve_its_own_work_and_the_trail_marks_it(worked_on):
    set_policy(small_team=True)
    person = make_user("sam", *Role)
    invoice = decide(worked_on(person), actor=person)
    assert invoice.state == "payment_ready"
    assert invoice.events.last().data["own_work"] is True
    assert Decision.objects.get().own_work


def test_the_admins_are_told_when_nobody_is_able_to_approve(admin):
    edited_by(make_user("sam", "reviewer", "manager"))
    assert "Nobody is able to approve" in admin.notices.get().text


@pytest.mark.parametrize("note", ["", " \n\x00"])
@pytest.mark.parametrize("verdict", ["reject", "send_back"])
def test_rejecting_and_sending_back_need_a_note(verdict, note):
    with pytest.raises(RefusedError, match="Write a note"):
        decide(invoice_in("awaiting_approval"), verdict, note=note)
    assert not Decision.objects.exists()


def test_approving_past_a_waiver_needs_a_note_and_an_opened_invoice(reviewer, manager):
    invoice = waived_by(reviewer)
    with pytest.raises(RefusedError, match="in spite of the warning"):
        decide(invoice)
    with pytest.raises(RefusedError, match="Open the invoice"):
        approvals.decide(seen=seen(invoice), verdict=Verdict.APPROVE, actor=manager, note="Ok", unopened=True)


def test_a_setting_makes_every_approval_need_a_note():
    set_policy(note_required=True)
    with pytest.raises(RefusedError, match="Write a note to approve the invoice"):
        decide(invoice_in("awaiting_approval"))


def test_an_overlong_note_is_refused():
    with pytest.raises(RefusedError, match="at most 2,000"):
        decide(invoice_in("awaiting_approval"), note="x" * 2001)


def test_sending_back_tells_the_submitter_why(reviewer):
    decide(edited_by(reviewer), "send_back", note="Wrong order.")
    notice = reviewer.notices.get()
    assert notice.text.endswith("was sent back.")
    assert notice.event.note == "Wrong order."
