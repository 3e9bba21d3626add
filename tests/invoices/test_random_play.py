"""Everyone acts at random, in turn and out of turn, and the rules of the design must hold after each act."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from extraction.errors import DocumentError, ReaderError
from reviews.accounts.models import Role
from reviews.approvals.models import Verdict
from reviews.approvals.services import approvals
from reviews.audit.models import AuditHead, Event
from reviews.audit.services import verification
from reviews.core.errors import RefusedError
from reviews.demo.samples import Item
from reviews.invoices.models import PAYABLE, WAITING, Invoice, State
from reviews.invoices.services import holds
from reviews.payments.models import Payment
from reviews.payments.services import payments, plans, voiding
from reviews.processing.models import Job, Stage
from reviews.processing.services import deadlines, failures
from reviews.suppliers.models import BankAccount
from reviews.suppliers.services import bank_accounts
from tests.support import invoices as acts
from tests.support.bills import IBAN, OTHER_IBAN, SELLER, make_bill, reading_of, text_pdf
from tests.support.people import make_user, the

NOTE = "Checked."
S = State
# What would usually happen next, and who would do it. Chance alone would seldom get an invoice paid.
USUAL = {
    S.RECEIVED: [("work", None)],
    S.EXTRACTED: [("work", None)],
    S.NEEDS_REVIEW: [("review", "reviewer"), ("review", "everything")],
    S.AWAITING_APPROVAL: [("approve", "manager"), ("approve", "everything")],
    S.PAYMENT_READY: [("export", "payer"), ("export", "payer"), ("settle", "payer")],
    S.EXPORTED: [("settle", "payer"), ("reverse", "payer"), ("void", "payer")],
    S.PAID: [("reverse", "payer")],
    S.FAILED: [("reopen", "admin"), ("retry", "admin")],
}
ACTS = """review renumber approve approve_as_first_seen reject send_back hold release cancel retry reopen
    close export settle reverse void confirm_voiding retire_account propose_account verify_account""".split()

bills = st.builds(
    make_bill,
    number=st.sampled_from(["A-100", "A100", "B-777", "C-4242"]),
    items=st.sampled_from([(Item("Paper", Decimal(1), Decimal(net)),) for net in (100, 40)]),
    kind=st.sampled_from(["invoice", "invoice", "credit_note"]),
    supplier=st.sampled_from([SELLER, SELLER, replace(SELLER, iban=OTHER_IBAN)]),
)
mishaps = st.sampled_from([None, None, None, "unsure", DocumentError("Damaged."), ReaderError("It hung.")])
picks = st.integers(0, 11)


class RandomActions(RuleBasedStateMachine):
    reached = Counter()

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.stack.enter_context(transaction.atomic())
        self.clock = self.stack.enter_context(time_machine.travel(timezone.now()))
        self.people = {str(role): the(role) for role in Role}
        self.people["everything"] = make_user("everything", *Role, is_superuser=True)
        self.supplier = acts.the_supplier()
        self.outcomes, self.first_seen = {}, {}

    def teardown(self):
        with self.stack:
            problems = list(verification.find_problems())
            self.reached.update(Event.objects.values_list("action", flat=True))
            transaction.set_rollback(True)
        assert problems == []

    @initialize(first=bills, second=bills)
    def start(self, first, second):
        self.arrive(first, None, is_resent=False)
        self.arrive(second, None, is_resent=False)

    @rule(bill=bills, mishap=mishaps, is_resent=st.booleans())
    def arrive(self, bill, mishap, is_resent):
        invoice = acts.receive(text_pdf(f"File {0 if is_resent else len(self.outcomes)}"))
        reading = reading_of(bill, unsure=["total"] * (mishap == "unsure"))
        self.outcomes[invoice.pk] = mishap if isinstance(mishap, Exception) else reading

    @rule(pick=picks, choices=st.lists(picks, min_size=3, max_size=6))
    def carry_on(self, pick, choices):
        for choice in choices:
            usual = USUAL[self.invoice(pick).state]
            self.attempt(pick, *usual[choice % len(usual)])
            self.rules_hold()

    @rule(pick=picks, act=st.sampled_from(ACTS), who=st.sampled_from(["everything", *Role.values]))
    def attempt(self, pick, act, who):
        before, last = dict(Invoice.objects.values_list("pk", "state")), AuditHead.load().number
        try:
            getattr(self, act)(self.invoice(pick), self.people.get(who))
        except RefusedError:
            for invoice in Invoice.objects.all():  # At most, a duplicate that came to light was sent back.
                assert invoice.state in (before[invoice.pk], S.NEEDS_REVIEW)
        if who == "auditor":
            assert {event.action for event in Event.objects.filter(number__gt=last)} <= {"decision_refused"}

    @rule(days=st.sampled_from([1, 40]))
    def wait(self, days):
        before = list(Payment.objects.values_list("pk", "status"))
        self.clock.shift(timedelta(days=days))
        deadlines.enforce()
        assert list(Payment.objects.values_list("pk", "status")) == before

    @invariant()
    def rules_hold(self):
        invoices = list(Invoice.objects.select_related("round__bank_account").prefetch_related("payments"))
        assert len(invoices) == len(self.outcomes)
        jobs = set(Job.objects.values_list("pk", flat=True))
        for invoice in invoices:
            live = [payment for payment in invoice.payments.all() if payment.status in Payment.LIVE]
            assert [payment.status for payment in live] == [invoice.state] * (invoice.state in Payment.LIVE)
            assert all(payment.round_id == invoice.round_id for payment in live)
            assert (invoice.pk in jobs) == (invoice.state in (S.RECEIVED, S.EXTRACTED))
            assert bool(invoice.failure_reason and invoice.failure_message) == (invoice.state == S.FAILED)
            if invoice.state in (S.PAYMENT_READY, S.EXPORTED, S.PAID):
                self.was_approved_as_it_stands(invoice)
        unruled = [
            (i.kind, i.number_key, i.total) for i in invoices if i.state in PAYABLE and not i.discriminator
        ]
        assert len(unruled) == len(set(unruled))

    def was_approved_as_it_stands(self, invoice):
        (decision,), snapshot = invoice.round.decisions.select_related("user"), invoice.round.snapshot
        assert (decision.verdict, decision.user.is_manager) == (Verdict.APPROVE, True)
        assert decision.user not in invoice.editors.all()
        assert decision.user_id != getattr(invoice.round.bank_account, "proposed_by_id", None)
        assert (snapshot.invoice_number, snapshot.total) == (invoice.invoice_number, invoice.total)

    def invoice(self, pick):
        ids = list(self.outcomes)
        return Invoice.objects.select_related("round").get(pk=ids[pick % len(ids)])

    def work(self, invoice, actor):
        self.clock.shift(timedelta(minutes=10))  # Past any backoff.
        with acts.reader_gives(self.outcomes[invoice.pk]):
            acts.run(acts.run(invoice, Stage.READ), Stage.SCREEN)

    def review(self, invoice, actor):
        invoice = acts.correct(invoice, actor=actor, confirm=["total"], waive=NOTE)
        acts.submit(invoice, actor=actor)

    def renumber(self, invoice, actor):
        acts.correct(invoice, actor=actor, invoice_number="A-100")

    def approve(self, invoice, actor, verdict=Verdict.APPROVE):
        if invoice.round:
            self.first_seen.setdefault(invoice.pk, acts.seen(invoice))
            acts.decide(invoice, verdict, actor=actor, note=NOTE)

    def approve_as_first_seen(self, invoice, actor):
        if seen := self.first_seen.get(invoice.pk):
            approvals.decide(seen=seen, verdict=Verdict.APPROVE, actor=actor, note=NOTE)
            assert acts.fresh(invoice).round.number == seen.round_number

    def reject(self, invoice, actor):
        self.approve(invoice, actor, Verdict.REJECT)

    def send_back(self, invoice, actor):
        self.approve(invoice, actor, Verdict.SEND_BACK)

    def hold(self, invoice, actor):
        holds.hold(invoice_id=invoice.pk, until=timezone.localdate() + timedelta(2), reason=NOTE, actor=actor)

    def release(self, invoice, actor):
        holds.release(invoice_id=invoice.pk, actor=actor)

    def cancel(self, invoice, actor):
        failures.cancel(invoice_id=invoice.pk, actor=actor, note=NOTE)

    def retry(self, invoice, actor):
        failures.retry(invoice_id=invoice.pk, actor=actor)

    def reopen(self, invoice, actor):
        failures.reopen(invoice_id=invoice.pk, actor=actor, note=NOTE)

    def close(self, invoice, actor):
        failures.close(invoice_id=invoice.pk, actor=actor)

    def export(self, invoice, actor):
        credit_notes = Invoice.objects.filter(state=S.PAYMENT_READY, kind="credit_note", total_minor__lt=5000)
        chosen = {invoice, *credit_notes[:1]}
        anyway = {"pay_anyway": [invoice.pk], "note": NOTE} if invoice.pk % 2 else {}
        plan = plans.plan_run(account=None, invoice_ids=[each.pk for each in chosen], **anyway)
        run = acts.export(*chosen, actor=actor, plan=plan, **anyway)
        unused = self.supplier.invoices.filter(kind="credit_note", state__in=[*WAITING, S.PAYMENT_READY])
        assert not unused or invoice.events.filter(action="export").last().note == NOTE
        assert sum(payment.amount for payment in run.payments.all()) > 0
        for payment in run.payments.filter(amount_minor__gt=0):
            account = payment.round.bank_account
            assert (account.is_verified, account.iban.encode() in run.content) == (True, True)
            assert account.verified_by != account.proposed_by

    def settle(self, invoice, actor):
        acts.settle(invoice, actor=actor)

    def reverse(self, invoice, actor):
        payments.reverse_payment(invoice_id=invoice.pk, revision=invoice.revision, actor=actor, note=NOTE)

    def void(self, invoice, actor):
        if payment := invoice.payments.exclude(run=None).last():
            voiding.request_void(run_id=payment.run_id, actor=actor, note=NOTE)
            self.confirm_voiding(invoice, self.people["everything"])

    def confirm_voiding(self, invoice, actor):
        if payment := invoice.payments.exclude(run=None).last():
            was_paid = payment.run.payments.filter(status=Payment.Status.PAID).exists()
            voiding.confirm_void(run_id=payment.run_id, actor=actor, note=NOTE)
            assert not was_paid
            assert payment.run.void_asked_by != actor

    def retire_account(self, invoice, actor):
        bank_accounts.retire(account_id=BankAccount.objects.first().pk, actor=actor, note=NOTE)

    def propose_account(self, invoice, actor):
        bank_accounts.propose(supplier=self.supplier, iban=invoice.iban or IBAN, actor=actor)

    def verify_account(self, invoice, actor):
        bank_accounts.verify(account_id=BankAccount.objects.first().pk, actor=actor, note=NOTE)


@pytest.mark.django_db
@pytest.mark.slow
def test_the_rules_hold_whatever_people_do():
    seeded = settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=12,
        stateful_step_count=30,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(RandomActions, settings=seeded)
    assert RandomActions.reached.keys() >= {
        "submit",
        "approve",
        "export",
        "settle",
        "reverse_payment",
        "fail",
        "reopen",
    }
