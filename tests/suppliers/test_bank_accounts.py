"""An account is proposed by one person, verified by another, and retired."""

import pytest

from reviews.approvals.selectors import approver_warnings
from reviews.audit.models import Event
from reviews.core.errors import NotPermittedError, RefusedError, StaleError
from reviews.suppliers.services import bank_accounts, suppliers
from tests.support.bills import IBAN, OTHER_IBAN, STRANGER, make_bill
from tests.support.invoices import codes, fresh, invoice_in, screened
from tests.support.people import set_policy, the


@pytest.fixture
def proposed(supplier, reviewer):
    return bank_accounts.propose(supplier=supplier, iban="de89 3704 0044 0532 0130 00", actor=reviewer)


def verify(account, role="payer", note="Called them."):
    bank_accounts.verify(account_id=account.pk, actor=the(role), note=note)


@pytest.mark.parametrize(
    ("numbers", "complaint"),
    [
        ({}, "either"),
        ({"iban": OTHER_IBAN, "account_number": "1234"}, "either"),
        ({"iban": OTHER_IBAN[:-1] + "1"}, "IBAN is not valid"),
        ({"iban": IBAN.lower()}, "on file already"),
        ({"routing_number": "021000022", "account_number": "1234"}, "routing number is not valid"),
        ({"routing_number": "021000021", "account_number": "123"}, "4 to 17"),
    ],
)
def test_wrong_numbers_are_refused(supplier, reviewer, numbers, complaint):
    with pytest.raises(RefusedError, match=complaint):
        bank_accounts.propose(supplier=supplier, actor=reviewer, **numbers)


@pytest.mark.parametrize("role", ["manager", "payer", "auditor"])
def test_only_those_who_keep_suppliers_propose_accounts(supplier, role):
    with pytest.raises(NotPermittedError):
        bank_accounts.propose(supplier=supplier, iban=OTHER_IBAN, actor=the(role))


def test_verifying_takes_a_second_person_and_a_note_and_happens_once(proposed):
    for role in ("reviewer", "auditor"):
        with pytest.raises(NotPermittedError):
            verify(proposed, role)
    with pytest.raises(RefusedError, match="whom you called"):
        verify(proposed, note="")
    verify(proposed)
    with pytest.raises(StaleError):
        verify(proposed)


def test_a_small_team_may_verify_its_own_entry_and_the_trail_marks_it(proposed):
    set_policy(small_team=True)
    verify(proposed, "reviewer")
    assert Event.objects.filter(action="verify_account").last().data["own_work"] is True


def test_a_changed_account_is_a_finding_until_it_is_verified(proposed):
    invoice = screened(iban=OTHER_IBAN)
    assert codes(invoice) == ["bank_account_changed"]
    verify(proposed)
    assert codes(invoice) == []


def test_a_first_account_is_no_change_but_a_second_one_is(reviewer):
    new = suppliers.save(values={"name": STRANGER.name}, actor=reviewer)
    bank_accounts.propose(supplier=new, iban=STRANGER.iban, actor=reviewer)
    invoice = screened(make_bill(supplier=STRANGER))
    assert approver_warnings.current_warnings(invoice) == ["The bank account has not been verified yet."]
    assert codes(screened(make_bill(supplier=STRANGER), iban=IBAN)) == ["bank_account_changed"]


def test_retiring_an_account_sends_back_what_has_not_gone_to_the_bank(supplier, payer):
    invoices = [invoice_in(state) for state in ("awaiting_approval", "payment_ready", "exported")]
    account = supplier.accounts.get()
    bank_accounts.retire(account_id=account.pk, actor=payer, note="They changed banks.")
    assert [fresh(invoice).state for invoice in invoices] == ["needs_review", "needs_review", "exported"]
    assert codes(invoices[1]) == ["bank_account_changed"]
    with pytest.raises(StaleError):
        verify(account)
