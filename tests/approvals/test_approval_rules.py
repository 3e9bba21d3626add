"""Rounds of several steps, delegates, digests, and steps that nobody can approve."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from reviews.accounts.models import User
from reviews.accounts.services import users
from reviews.approvals.models import Decision, Verdict
from reviews.approvals.selectors import approvers
from reviews.approvals.services import delegations, digests, groups, policy, return_to_review
from reviews.coding.rules import CodingSplit
from reviews.companies.services import save_company
from reviews.core.errors import NotPermittedError, RefusedError, StaleError
from reviews.intake.models import OutgoingServer
from reviews.notifications.models import Delivery
from reviews.processing.services import deadlines
from tests.support.invoices import actions, correct, decide, fresh, invoice_in, submit
from tests.support.people import make_user, set_policy
from tests.support.policies import add_codes, add_group, add_rule, code, delegate, set_usual


@pytest.fixture
def ana(admin):
    return make_user("ana", "manager")


@pytest.fixture
def ben(admin):
    return make_user("ben", "manager", "reviewer")


@pytest.fixture
def cy(admin):
    return make_user("cy", "manager")


def approver_names(invoice):
    """Who can approve it. The queues, the notices and the decision must all agree."""
    invoice, managers = fresh(invoice), User.objects.filter(is_manager=True, is_active=True)
    names = {user.username for user in approvers.eligible_approvers(invoice)}
    assert names == {user.username for user in managers if invoice in approvers.waiting_for(user)}
    assert names == {
        u.username for u in managers if not approvers.refusal_reason(invoice, u, Verdict.APPROVE)
    }
    return names


def unread(person):
    return [notice.text for notice in person.notices.filter(seen=False)]


def test_each_step_is_decided_in_turn_by_another_person(ana, ben, cy):
    add_rule(add_group("Buyers", ana, ben), None, at_least=100)
    invoice = invoice_in("awaiting_approval")
    assert (approver_names(invoice), unread(cy)) == ({"ana", "ben"}, [])
    with pytest.raises(NotPermittedError, match="for: Buyers"):
        decide(invoice, actor=cy)

    invoice = decide(invoice, actor=ana)
    assert (invoice.state, approver_names(invoice)) == ("awaiting_approval", {"ben", "cy"})
    assert [len(unread(person)) for person in (ana, ben, cy)] == [0, 1, 1]
    with pytest.raises(NotPermittedError, match="earlier step"):
        decide(invoice, actor=ana)
    assert decide(invoice, actor=cy).state == "payment_ready"


@pytest.mark.parametrize("second", ["ana", "ben"])
def test_a_double_click_or_a_second_manager_does_not_approve_the_next_step_unseen(ana, ben, second):
    set_policy(small_team=True)
    add_rule(None, None)
    page = invoice_in("awaiting_approval")
    decide(page, actor=ana)
    with pytest.raises(StaleError, match="Approved by ana"):
        decide(page, actor=User.objects.get(username=second))
    assert (Decision.objects.count(), actions(page)[-1]) == (1, "decision_refused")


def test_an_edit_that_is_undone_still_voids_the_page_and_the_steps_already_approved(ana, cy):
    add_rule(ana, cy)
    page = decide(invoice_in("awaiting_approval"), actor=ana)
    invoice = decide(page, "send_back", actor=cy, note="Which order?")
    invoice = submit(correct(correct(invoice, po_number="PO-1"), po_number=page.po_number))
    assert (replace(invoice.round.snapshot, cautions=()), approver_names(invoice)) == (
        page.round.snapshot,
        {"ana"},
    )
    with pytest.raises(StaleError):
        decide(page, actor=cy)


def test_the_person_whom_a_later_step_needs_cannot_take_an_earlier_one(ana, ben):
    add_rule(None, ana)
    invoice = invoice_in("awaiting_approval")
    assert approver_names(invoice) == {"ben"}
    assert approver_names(decide(invoice, actor=ben)) == {"ana"}


def test_a_change_of_the_rules_affects_only_new_rounds(ana, ben, admin):
    first = add_rule(ana)
    earlier = invoice_in("awaiting_approval")
    policy.move_rule(rule_id=add_rule(ben, name="New").pk, up=True, actor=admin)
    later = invoice_in("awaiting_approval")
    policy.remove_rule(rule_id=first.pk, actor=admin)
    assert [(approver_names(each), each.round.policy_version) for each in (earlier, later)] == [
        ({"ana"}, 2),
        ({"ben"}, 4),
    ]


def test_rules_see_the_supplier_and_the_cost_centre_of_the_usual_coding(ana, ben, supplier):
    add_rule(ana, supplier=supplier, cost_centre=add_codes()["WORKS"])
    assert approver_names(invoice_in("awaiting_approval")) == {"ana", "ben"}
    set_usual(CodingSplit("5000", "WORKS"))
    assert approver_names(invoice_in("awaiting_approval")) == {"ana"}


def test_a_delegate_decides_only_between_the_dates_and_is_recorded_as_one(ana, ben, time_machine):
    time_machine.move_to(datetime(2026, 3, 16, 12, tzinfo=UTC))
    add_rule(ana)
    invoice, other = invoice_in("awaiting_approval"), invoice_in("awaiting_approval")
    delegate(ana, ben, first=1, last=1)
    assert approver_names(invoice) == {"ana"}
    time_machine.shift(timedelta(days=1))
    assert approver_names(invoice) == {"ana", "ben"}
    assert decide(invoice, actor=ben).events.last().data["on_behalf_of"] == "ana"
    time_machine.shift(timedelta(days=1))
    assert approver_names(other) == {"ana"}


def test_a_delegation_does_not_chain(ana, ben, cy):
    add_rule(ana)
    delegate(ana, ben)
    delegate(ben, cy)
    assert approver_names(invoice_in("awaiting_approval")) == {"ana", "ben"}


def test_a_delegate_can_do_no_more_than_the_absent_manager_could(ana, ben, cy):
    add_codes()
    delegate(ben, cy)
    add_rule(ana, currency="USD")
    add_rule(add_group("Buyers", ana, ben), None, currency="EUR")
    assert approver_names(invoice_in("awaiting_approval", currency="USD")) == {"ana"}
    assert approver_names(submit(code(invoice_in("needs_review"), CodingSplit("5000"), actor=ben))) == {"ana"}
    assert approver_names(decide(invoice_in("awaiting_approval"), actor=cy)) == {"ana"}


def test_a_delegation_is_refused_unless_it_is_clear_who_stands_in(ana, ben, cy, admin, reviewer):
    row = delegate(ana, ben, actor=admin)
    for arguments in [
        (ana, cy, 5, 9),
        (cy, ana),
        (cy, cy),
        (cy, reviewer),
        (cy, ben, 3, 2),
        (cy, ben, 0, 400),
    ]:
        with pytest.raises(RefusedError):
            delegate(*arguments)
    with pytest.raises(NotPermittedError):
        delegate(cy, ben, actor=ben)
    with pytest.raises(NotPermittedError):
        delegations.end_delegation(delegation_id=row.pk, actor=ben)
    delegations.end_delegation(delegation_id=row.pk, actor=ana)
    assert unread(ben)[0] == "ben no longer stands in for ana."


def test_admins_hear_at_once_of_a_later_step_that_nobody_can_approve_and_can_start_anew(ana, ben, admin):
    rule = add_rule(ana, ben)
    invoice = submit(correct(invoice_in("needs_review"), confirm=["total"]), actor=ben)
    assert (list(approvers.blocked_invoices()), unread(admin)) == (
        [invoice],
        [f"Nobody is able to approve {invoice}."],
    )

    policy.remove_rule(rule_id=rule.pk, actor=admin)
    return_to_review.send_back_blocked(invoice_id=invoice.pk, actor=admin)
    assert approver_names(submit(fresh(invoice))) == {"ana"}
    with pytest.raises(StaleError):
        return_to_review.send_back_blocked(invoice_id=invoice.pk, actor=admin)


@pytest.mark.parametrize("change", [{"is_active": False}, {"is_manager": False}, None])
def test_admins_hear_once_when_a_step_loses_its_last_approver(ana, ben, admin, change):
    group = add_group("Buyers", ana)
    add_rule(group)
    invoice, _ = invoice_in("awaiting_approval"), invoice_in("awaiting_approval")
    for _ in range(2):
        if change:
            users.save_user(values=change, user_id=ana.pk, actor=admin)
        else:
            add_group("Buyers", group_id=group.pk)
    assert unread(admin) == [f"Nobody is able to approve {invoice} and 1 more."]

    add_group("Buyers", ben, group_id=group.pk)
    assert (approvers.blocked_invoices().count(), len(unread(ben)), approver_names(invoice)) == (
        0,
        2,
        {"ben"},
    )


def test_a_group_is_removed_only_once_no_rule_or_open_round_needs_it(ana, admin):
    group = add_group("Buyers", ana)
    rule, invoice = add_rule(group), invoice_in("awaiting_approval")
    with pytest.raises(RefusedError, match="names this group"):
        groups.remove_group(group_id=group.pk, actor=admin)
    policy.remove_rule(rule_id=rule.pk, actor=admin)
    with pytest.raises(RefusedError, match="awaits approval"):
        groups.remove_group(group_id=group.pk, actor=admin)
    decide(invoice, actor=ana)
    groups.remove_group(group_id=group.pk, actor=admin)
    assert (ana.approval_groups.count(), fresh(invoice).round.open_step.name) == (0, "Buyers")


def test_ending_the_small_team_setting_can_block_a_round(ana, admin):
    set_policy(small_team=True)
    add_rule(None, None)
    invoice = invoice_in("awaiting_approval")
    assert not approvers.blocked_invoices()
    save_company(values={"small_team": False}, actor=admin)
    assert list(approvers.blocked_invoices()) == [invoice]


def test_each_step_has_its_own_reminder_which_goes_to_the_delegate_too(ana, ben, cy, admin, time_machine):
    time_machine.move_to(datetime(2026, 3, 16, 12, tzinfo=UTC))
    add_rule(ana, ben)
    delegate(ben, cy, last=30)
    invoice = invoice_in("awaiting_approval")
    time_machine.shift(timedelta(days=6))
    decide(invoice, actor=ana)
    time_machine.shift(timedelta(days=3))
    deadlines.enforce()
    assert [any("waited 3 days" in text for text in unread(p)) for p in (ana, ben, cy)] == [False, True, True]
    assert unread(admin) == []


def test_the_digest_replaces_the_mail_for_each_invoice_and_comes_once_a_day(ana, time_machine):
    time_machine.move_to(datetime(2026, 3, 16, 5, tzinfo=UTC))
    set_policy(time_zone="Europe/Helsinki")
    OutgoingServer.objects.create(host="localhost", port=25, sender="invoices@example.com", enabled=True)
    digests.set_subscribed(is_subscribed=True, actor=ana)
    invoices = [invoice_in("awaiting_approval") for _ in range(2)]
    mails = Delivery.objects.filter(recipient=ana.email)

    counts = []
    for hours in (0, 1, 1, 72):
        time_machine.shift(timedelta(hours=hours))
        deadlines.enforce()
        counts.append(mails.count())
    assert counts == [0, 1, 1, 2]
    assert mails.first().subject == "You have 2 invoices to approve."
    assert f"{invoices[0]}, 120.00 EUR, due 13 Apr 2026, waiting for 3 days" in mails.first().body

    for invoice in invoices:
        decide(invoice, actor=ana)
    time_machine.shift(timedelta(days=1))
    deadlines.enforce()
    assert mails.count() == 2
