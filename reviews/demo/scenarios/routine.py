"""The ordinary work: setting up, invoices that give no trouble, and payment runs."""

from uuid import uuid4

from reviews.demo.clock import DAY, HOUR, MINUTE, Story
from reviews.demo.invoices import Case
from reviews.demo.parties import OUR_ACCOUNTS, traders
from reviews.demo.team import Office
from reviews.payments.models import PayingAccount, Payment
from reviews.payments.services import manual_payments, paying_accounts, payments, plans
from reviews.payments.services import runs as payment_runs


def supplier_file(office: Office) -> Story:
    known = [trader for trader in traders().values() if trader.on_file]
    for trader in known:
        yield 5 * MINUTE
        office.put_on_file(trader)
    for trader in known:
        yield 12 * MINUTE
        office.verify_account(trader)


def bank_accounts(office: Office) -> None:
    for values in OUR_ACCOUNTS:
        paying_accounts.save_account(values=values, actor=office.admin)


def to_a_manager(case: Case) -> Story:
    yield 2 * HOUR
    case.review_if_asked()


def to_the_payer(case: Case) -> Story:
    yield from to_a_manager(case)
    yield (2 + case.invoice_id % 5) * HOUR
    case.approve()


def approved(office: Office, trade: str) -> Story:
    yield from to_the_payer(office.mail(office.bill(trade)))


def uploaded_and_approved(office: Office, trade: str) -> Story:
    yield from to_the_payer(office.upload(office.bill(trade, days_old=4)))


def awaiting_approval(office: Office, trade: str, days_old: int = 1) -> Story:
    yield from to_a_manager(office.mail(office.bill(trade, days_old=days_old)))


def paid_by_card(office: Office) -> Story:
    case = office.mail(office.bill("software"))
    yield from to_the_payer(case)
    yield 5 * MINUTE
    note = "Charged to the company card."
    manual_payments.mark_invoice_paid(
        **case.as_it_stands, actor=office.payer, method=Payment.Method.CARD, note=note
    )


def payment_run(office: Office, confirmed: bool = True) -> Story:
    """A run from each account, and a plain list of whatever neither can pay."""
    runs = []
    for account in (*PayingAccount.objects.all(), None):
        if (plan := plans.plan_run(account=account)).lines:
            run = payment_runs.create_run(
                account_id=account.pk if account else None,
                invoice_ids=plan.invoice_ids,
                digest=plan.digest,
                request_key=uuid4().hex,
                actor=office.payer,
            )
            payment_runs.download_file(run_id=run.pk, actor=office.payer)
            runs.append(run)
    if confirmed:
        yield DAY
        for run in runs:
            payments.mark_run_paid(run_id=run.pk, actor=office.payer)
