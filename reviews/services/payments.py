"""Paying approved invoices: a run and its file are made together, and each invoice has one live payment."""

from collections.abc import Collection

from extraction.reading import Kind
from reviews.formats.transfers import Transfer, write_csv
from reviews.models import BankAccount, Invoice, Payment, PaymentRun, Role, State, Supplier, User
from reviews.models.invoice import InvoiceQuerySet
from reviews.rules import money
from reviews.rules.canonical import digest
from reviews.services import checking, recalls
from reviews.workflow import audit, transitions
from reviews.workflow.errors import RefusedError, StaleError
from reviews.workflow.guards import clean_note, require_revision, require_role
from reviews.workflow.lock import locked_invoice, write_lock
from reviews.workflow.outbox import notify
from reviews.workflow.transitions import move

MAX_RUN = 500


def ready() -> InvoiceQuerySet:
    invoices = Invoice.objects.filter(state=State.PAYMENT_READY)
    return invoices.select_related("supplier", "round__bank_account").most_urgent_first()


def left_out_because(invoice: Invoice) -> str:
    """Why an approved invoice cannot go in a bank file; empty if it can."""
    account = invoice.round.bank_account if invoice.round else None
    if invoice.hold_until:
        return "It is on hold."
    if invoice.kind == Kind.CREDIT_NOTE:
        return "A credit note is not paid by transfer."
    if invoice.supplier and invoice.supplier.payment_method != Supplier.Method.TRANSFER:
        return f"Its supplier is paid by {invoice.supplier.get_payment_method_display().lower()}."
    if not invoice.amount_to_pay_minor:
        return "Nothing is left to pay."
    if account is None:
        return "It was approved without a bank account. Add one and send it back, or mark it as paid."
    return "" if account.is_verified else "Its bank account has not been verified."


def export(*, round_ids: Collection[int], request_key: str, actor: User) -> PaymentRun:
    """The selection names approval rounds, so an invoice that was approved anew since is not in it."""
    require_role(actor, Role.PAYER)
    if not 0 < len(round_ids) <= MAX_RUN:
        raise RefusedError(f"Choose between 1 and {MAX_RUN} invoices.")
    with write_lock():
        if run := PaymentRun.objects.filter(request_key=request_key).first():
            return run
        invoices = list(ready().filter(round__in=round_ids))
        if len(invoices) != len(set(round_ids)) or any(map(left_out_because, invoices)):
            raise StaleError("Some of the chosen invoices are no longer ready to pay. Nothing was exported.")
        if not (recalled := recalls.recall_duplicates(Invoice.objects.filter(round__in=round_ids))):
            return _make_run(invoices, request_key, actor)
    raise _duplicates_found(recalled)


def unsafe_because(run: PaymentRun) -> str:
    """Why the run's file, which never changes, must no longer go to a bank; empty if it may."""
    if run.payments.exclude(status__in=Payment.LIVE).exists():
        return "A payment in it has been reversed, and could be made twice."
    if run.payments.exclude(round__bank_account__status=BankAccount.Status.VERIFIED).exists():
        return "A bank account in it has been retired."
    return ""


def download(*, run: PaymentRun, actor: User) -> bytes:
    """Auditors can always see what the file was."""
    require_role(actor, Role.PAYER, Role.AUDITOR)
    with write_lock():
        if (reason := unsafe_because(run)) and not actor.holds(Role.AUDITOR):
            raise RefusedError(f"This file can no longer be downloaded. {reason}")
        audit.record("download", actor=actor, subject=run)
    return bytes(run.content)


def mark_run_paid(*, run_id: int, actor: User) -> None:
    require_role(actor, Role.PAYER)
    with write_lock():
        payments = Payment.objects.filter(run_id=run_id, status=Payment.Status.EXPORTED)
        for payment in list(payments.select_related("invoice")):
            settle(invoice_id=payment.invoice_id, revision=payment.invoice.revision, actor=actor)


def settle(
    *, invoice_id: int, revision: int, actor: User, method: str = Payment.Method.ELSEWHERE, note: str = ""
) -> None:
    """Mark it paid: by the run that it is in, or else by `method`, without a file."""
    if method not in Payment.Method.values:
        raise RefusedError("Choose how it was paid.")
    with locked_invoice(invoice_id) as invoice:
        transitions.check(invoice, "settle", actor=actor)
        require_revision(invoice, revision)
        if not (recalled := recalls.recall_duplicates(Invoice.objects.filter(pk=invoice_id))):
            _settle(invoice, method, actor, clean_note(note))
            return
    raise _duplicates_found(recalled)


def reverse(*, invoice_id: int, revision: int, returned: bool, actor: User, note: str) -> None:
    """The bank returned the payment, or it never went. Paying it again needs a new approval."""
    note = clean_note(note, required_to="say what happened to the payment")
    with locked_invoice(invoice_id) as invoice:
        transitions.check(invoice, "reverse_payment", actor=actor)
        require_revision(invoice, revision)
        payment = invoice.payments.get(status__in=Payment.LIVE)
        payment.status = Payment.Status.RETURNED if returned else Payment.Status.VOIDED
        payment.save()
        checking.refresh(invoice)
        data = {"payment": payment.pk, "status": payment.status}
        event = move(invoice, invoice.reverse_payment, actor=actor, note=note, data=data)
        text = f"The payment of {invoice} was {payment.status}."
        notify(
            event,
            User.objects.holding(Role.REVIEWER),
            text=text,
            detail=note,
            path=invoice.get_absolute_url(),
        )


def _duplicates_found(recalled: list[Invoice]) -> RefusedError:
    """To be raised outside the transaction, so that they stay sent back."""
    names = ", ".join(map(str, recalled))
    return StaleError(f"Nothing was paid. Sent back to review as a possible duplicate: {names}.")


def _make_run(invoices: list[Invoice], request_key: str, actor: User) -> PaymentRun:
    run = PaymentRun.objects.create(request_key=request_key, format="csv", created_by=actor)
    run.content = write_csv([_export_one(invoice, run, actor) for invoice in invoices])
    run.save()
    data = {"payments": len(invoices), "sha256": digest(run.content.decode())}
    audit.record("create_payment_run", actor=actor, subject=run, data=data)
    return run


def _settle(invoice: Invoice, method: str, actor: User, note: str) -> None:
    payment = invoice.payments.filter(status=Payment.Status.EXPORTED).first() or _payment(invoice, method)
    payment.status = Payment.Status.PAID
    payment.save()
    data = {"payment": payment.pk, "method": payment.method}
    move(invoice, invoice.settle, actor=actor, note=note, data=data)


def _payment(invoice: Invoice, method: str) -> Payment:
    assert invoice.round is not None  # A constraint holds this for every approved invoice.
    snapshot = invoice.round.snapshot
    return Payment(
        invoice=invoice,
        round=invoice.round,
        method=method,
        currency=snapshot.currency,
        amount_minor=money.to_minor(snapshot.amount_to_pay, snapshot.currency),
    )


def _export_one(invoice: Invoice, run: PaymentRun, actor: User) -> Transfer:
    payment = _payment(invoice, Payment.Method.TRANSFER)
    payment.run, payment.status = run, Payment.Status.EXPORTED
    payment.save()
    move(invoice, invoice.export, actor=actor, data={"payment": payment.pk, "run": run.pk})
    snapshot, account = payment.round.snapshot, payment.round.bank_account
    assert account is not None
    return Transfer(
        payment_id=f"IF-{run.pk}-{payment.pk}",
        payee=account.holder_name,
        iban=account.iban,
        routing_number=account.routing_number,
        account_number=account.account_number,
        currency=payment.currency,
        amount=payment.amount,
        reference=snapshot.invoice_number,
        due_date=snapshot.due_date,
    )
