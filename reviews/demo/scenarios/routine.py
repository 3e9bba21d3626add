"""Routine scenarios: set-up, invoices without problems, and payment runs."""

from uuid import uuid4

from reviews.demo.clock import DAY, HOUR, MINUTE, Scenario
from reviews.demo.invoices import SampleInvoice
from reviews.demo.parties import PAYING_ACCOUNTS, sample_suppliers
from reviews.demo.team import FinanceTeam
from reviews.payments.models import PayingAccount, Payment
from reviews.payments.services import manual_payments, paying_accounts, payments, plans
from reviews.payments.services import runs as payment_runs


def add_suppliers(team: FinanceTeam) -> Scenario:
    known = [supplier for supplier in sample_suppliers().values() if supplier.on_file]
    for supplier in known:
        yield 5 * MINUTE
        team.add_supplier(supplier)
    for supplier in known:
        yield 12 * MINUTE
        team.verify_account(supplier)


def bank_accounts(team: FinanceTeam) -> None:
    for values in PAYING_ACCOUNTS:
        paying_accounts.save_account(values=values, actor=team.admin)


def pass_review(invoice: SampleInvoice) -> Scenario:
    yield 2 * HOUR
    invoice.review_if_needed()


def pass_approval(invoice: SampleInvoice) -> Scenario:
    yield from pass_review(invoice)
    yield (2 + invoice.invoice_id % 5) * HOUR
    invoice.approve()


def approved(team: FinanceTeam, category: str) -> Scenario:
    yield from pass_approval(team.receive(team.new_document(category)))


def uploaded_and_approved(team: FinanceTeam, category: str) -> Scenario:
    yield from pass_approval(team.upload(team.new_document(category, days_old=4)))


def awaiting_approval(team: FinanceTeam, category: str, days_old: int = 1) -> Scenario:
    yield from pass_review(team.receive(team.new_document(category, days_old=days_old)))


def paid_by_card(team: FinanceTeam) -> Scenario:
    invoice = team.receive(team.new_document("software"))
    yield from pass_approval(invoice)
    yield 5 * MINUTE
    note = "Charged to the company card."
    manual_payments.mark_invoice_paid(
        **invoice.id_and_revision, actor=team.payer, method=Payment.Method.CARD, note=note
    )


def payment_run(team: FinanceTeam, confirmed: bool = True) -> Scenario:
    """A run from each account, and a plain list of whatever neither can pay."""
    runs = []
    for account in (*PayingAccount.objects.all(), None):
        if (plan := plans.plan_run(account=account)).lines:
            run = payment_runs.create_run(
                account_id=account.pk if account else None,
                invoice_ids=plan.invoice_ids,
                digest=plan.digest,
                request_key=uuid4().hex,
                actor=team.payer,
            )
            payment_runs.download_file(run_id=run.pk, actor=team.payer)
            runs.append(run)
    if confirmed:
        yield DAY
        for run in runs:
            payments.mark_run_paid(run_id=run.pk, actor=team.payer)
