"""What became of a payment: it was made, or it came back. Only a person ever says which."""

from collections.abc import Collection

from reviews.models import Event, Invoice, Payment, PaymentRun, Role, State, User
from reviews.models.payment import PaymentQuerySet
from reviews.rules import money
from reviews.services import checking, recalls
from reviews.services.payment_plans import round_of
from reviews.workflow import transitions
from reviews.workflow.errors import RefusedError, StaleError
from reviews.workflow.guards import clean_note, require_revision, require_role
from reviews.workflow.lock import locked_invoice, write_lock
from reviews.workflow.outbox import notify
from reviews.workflow.transitions import Move, move, move_all

WITHOUT_A_FILE = [method for method in Payment.Method if method != Payment.Method.TRANSFER]


def mark_run_paid(*, run_id: int, actor: User) -> None:
    """Every line that is still with the bank."""
    require_role(actor, Role.PAYER)
    with write_lock():
        _mark_paid(Payment.objects.filter(run=run_id), actor, "")


def settle(
    *, invoice_id: int, revision: int, actor: User, method: str = Payment.Method.ELSEWHERE, note: str = ""
) -> None:
    """Mark it paid: with the rest of its transfer if it is in a run, or else by `method`, without a file."""
    require_role(actor, Role.PAYER)
    note = clean_note(note)
    if method not in WITHOUT_A_FILE:
        raise RefusedError("Choose how it was paid.")
    refuse_duplicates([invoice_id])
    with locked_invoice(invoice_id) as invoice:
        transitions.check(invoice, "settle", actor=actor)
        require_revision(invoice, revision)
        if invoice.state == State.EXPORTED:
            _mark_paid(Payment.objects.in_one_transfer_with(invoice.payments.live().get()), actor, note)
        else:
            payment = payment_of(invoice, method, Payment.Status.PAID)
            payment.save()
            _settle([payment], actor, note)


def reverse(*, invoice_id: int, revision: int, actor: User, note: str) -> None:
    """The bank returned its transfer, or it was marked paid without a file by mistake."""
    note = clean_note(note, required_to="say what happened to the payment")
    with locked_invoice(invoice_id) as invoice:
        transitions.check(invoice, "reverse_payment", actor=actor)
        require_revision(invoice, revision)
        payment = invoice.payments.live().get()
        status = Payment.Status.RETURNED if payment.run_id else Payment.Status.VOIDED
        for each in Payment.objects.in_one_transfer_with(payment).select_related("invoice__supplier"):
            event = reopen(each, status, actor=actor, note=note)
            text, path = f"The payment of {each.invoice} was {status}.", each.invoice.get_absolute_url()
            notify(event, User.objects.holding(Role.REVIEWER), text=text, detail=note, path=path)


def reopen(payment: Payment, status: Payment.Status, *, actor: User, note: str) -> Event:
    """Paying its invoice again then needs a new approval. The caller holds the write lock."""
    invoice, payment.status = payment.invoice, status
    payment.save(update_fields=["status"])
    checking.refresh(invoice)
    data = {"payment": payment.pk, "status": status, "run": payment.run_id}
    return move(invoice, invoice.reverse_payment, actor=actor, note=note, data=data)


def refuse_duplicates(invoice_ids: Collection[int]) -> None:
    """The last check before money moves. In its own transaction, so that what it finds stays sent back."""
    with write_lock():
        approved = Invoice.objects.filter(pk__in=invoice_ids, state=State.PAYMENT_READY)
        recalled = recalls.recall_duplicates(approved)
    if names := ", ".join(map(str, recalled)):
        raise StaleError(f"Nothing was paid. Sent back to review as a possible duplicate: {names}.")


def payment_of(
    invoice: Invoice, method: str, status: str, *, run: PaymentRun | None = None, line: int | None = None
) -> Payment:
    snapshot = round_of(invoice).snapshot
    return Payment(
        invoice=invoice,
        round=round_of(invoice),
        run=run,
        line=line,
        method=method,
        status=status,
        currency=snapshot.currency,
        amount_minor=money.to_minor(snapshot.amount_to_settle, snapshot.currency),
    )


def _mark_paid(payments: PaymentQuerySet, actor: User, note: str) -> None:
    sent = list(payments.with_the_bank().select_related("invoice__supplier"))
    if payments.filter(run__void_asked_by__isnull=False).exists():
        raise RefusedError("A payer has asked to void this run, so it cannot be marked as paid.")
    payments.with_the_bank().update(status=Payment.Status.PAID)
    _settle(sent, actor, note)


def _settle(payments: list[Payment], actor: User, note: str) -> None:
    moves = [
        Move(each.invoice, each.invoice.settle, note=note, data={"payment": each.pk, "method": each.method})
        for each in payments
    ]
    move_all(moves, actor=actor)
