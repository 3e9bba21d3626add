"""Voiding a run takes two people, and until they agree nothing is released."""

import pytest

from reviews.audit.models import Event
from reviews.companies.services import save_company
from reviews.core.errors import NotPermittedError, RefusedError, StaleError
from reviews.notifications.models import Notice
from reviews.payments.models import PaymentRun
from reviews.payments.services import payments, runs, voiding
from tests.support.invoices import decide, export, fresh, invoice_in, settle, submit
from tests.support.pages import signed_in, url


@pytest.fixture
def asked(db, payer):
    invoice = invoice_in("payment_ready")
    run = export(invoice)
    voiding.request_void(run_id=run.pk, actor=payer, note="The bank refused the file.")
    return invoice, run


def test_asking_freezes_the_run_and_tells_the_others(asked, payer, manager):
    invoice, run = asked
    for act in (runs.download_file, payments.mark_run_paid):
        with pytest.raises(RefusedError, match="asked to void"):
            act(run_id=run.pk, actor=payer)
    with pytest.raises(RefusedError, match="asked to void"):
        settle(fresh(invoice))
    assert fresh(invoice).state == "exported"
    assert [notice.user for notice in Notice.objects.filter(event__action="ask_to_void")] == [manager]


def test_a_second_person_voids_it_and_its_invoices_need_a_new_approval(asked, payer, manager, reviewer):
    invoice, run = asked
    for outsider in (payer, reviewer):
        with pytest.raises(NotPermittedError):
            voiding.confirm_void(run_id=run.pk, actor=outsider, note="Trust me.")
    voiding.confirm_void(run_id=run.pk, actor=manager, note="The bank confirms it.")
    for act in (voiding.confirm_void, voiding.decline_void):
        with pytest.raises(StaleError, match="voided already"):
            act(run_id=run.pk, actor=manager, note="Again.")
    export(decide(submit(fresh(invoice))))
    assert [payment.status for payment in invoice.payments.all()] == ["voided", "exported"]


def test_a_run_that_is_kept_goes_on_as_before(asked, payer, manager):
    invoice, run = asked
    voiding.decline_void(run_id=run.pk, actor=manager, note="The bank took it after all.")
    with pytest.raises(StaleError, match="Nobody is asking"):
        voiding.confirm_void(run_id=run.pk, actor=manager, note="Too late.")
    payments.mark_run_paid(run_id=run.pk, actor=payer)
    assert fresh(invoice).state == "paid"


def test_in_a_small_team_one_person_may_and_the_trail_says_so(asked, payer, admin):
    save_company(values={"small_team": True}, actor=admin)
    voiding.confirm_void(run_id=asked[1].pk, actor=payer, note="I called the bank.")
    assert Event.objects.get(action="void_run").data["own_work"] is True


@pytest.mark.parametrize("since", ["paid", "paid in part", "returned in part"])
def test_a_run_that_the_bank_has_had_cannot_be_voided(db, payer, since):
    run = export(invoice_in("payment_ready"), invoice_in("payment_ready"))
    runs.download_file(run_id=run.pk, actor=payer)
    client, button = signed_in(payer), url("ask_to_void", run)
    assert button in client.get(run.get_absolute_url()).content.decode()
    if since == "paid":
        payments.mark_run_paid(run_id=run.pk, actor=payer)
    else:
        payments.mark_transfer_paid(run_id=run.pk, line=1, actor=payer)
    if since == "returned in part":
        payments.return_transfer(run_id=run.pk, line=1, actor=payer, note="Account closed.")
    assert button not in client.get(run.get_absolute_url()).content.decode()
    with pytest.raises(RefusedError, match="record that the bank returned its transfer"):
        voiding.request_void(run_id=run.pk, actor=payer, note="Never sent.")


def test_a_request_left_by_an_earlier_release_cannot_void_a_paid_run(db, payer, manager):
    run = invoice_in("paid").payments.get().run
    PaymentRun.objects.update(void_asked_by=payer, void_note="Never sent.")
    with pytest.raises(RefusedError, match="marked as paid"):
        voiding.confirm_void(run_id=run.pk, actor=manager, note="Agreed.")
