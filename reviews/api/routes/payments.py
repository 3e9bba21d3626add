"""Making payment runs, and recording what became of payments."""

from collections.abc import Callable, Collection
from io import BytesIO
from typing import Annotated, Any, Literal

from django.http import FileResponse, Http404
from ninja import Header, Query, Router, Status
from pydantic import Field

from reviews import models
from reviews.api import invoices, payments
from reviews.api.access import Request, Token
from reviews.api.invoices import Invoice
from reviews.api.paging import Listing
from reviews.api.payments import (
    PayingAccount,
    PayingAccountPage,
    PaymentPlan,
    PaymentRun,
    PaymentRunPage,
    PaymentRunSummary,
)
from reviews.api.problems import invalid
from reviews.api.values import (
    DOWNLOAD,
    KEY_PATTERN,
    NO_REMARK,
    Day,
    Digest,
    Explanation,
    Id,
    In,
    Note,
    Remark,
    Revision,
    Withdrawal,
)
from reviews.models import Payment, Role, Scope
from reviews.rules.canonical import digest
from reviews.services import payment_plans, payment_runs, voiding
from reviews.services.payments import mark_run_paid, reverse, settle
from reviews.workflow.errors import StaleError
from reviews.workflow.lock import write_lock

router = Router(tags=["Payments"])
reading = Token(Scope.READ_PAYMENTS, Role.PAYER, Role.AUDITOR)
paying, seconding = Token(Scope.WRITE_PAYMENTS), Token(Scope.VOID)

RUN = "/payment-runs/{int:run_id}"


class Selection(In):
    paying_account_id: Id | None = Field(
        default=None, description="With none, a plain CSV file in any currency."
    )
    due_by: Day | None = Field(
        default=None, description="Credit notes and undated invoices always count as due."
    )
    invoice_ids: list[Id] | None = Field(
        default=None,
        max_length=payment_plans.MAX_RUN,
        description="With none, the most urgent that are ready.",
    )


class Confirmation(In):
    paying_account_id: Id | None = None
    invoice_ids: list[Id] = Field(min_length=1, max_length=payment_plans.MAX_RUN)
    digest: Digest
    pay_on: Day | None = Field(None, description="The next weekday, unless given.")


class Settlement(In):
    revision: Revision
    method: Literal["card", "direct_debit", "elsewhere", "set_off"] = "elsewhere"
    note: Note = ""


EVERYTHING_READY = Selection()


@router.get("/paying-accounts", auth=reading, response=PayingAccountPage)
def list_paying_accounts(request: Request, filters: Query[Listing]) -> dict[str, Any]:
    rows = models.PayingAccount.objects.all()
    return filters.page(rows, rows, PayingAccount.of_row)


@router.post("/payment-runs/preview", auth=reading, response=PaymentPlan)
def preview_payment_run(request: Request, body: Selection = EVERYTHING_READY) -> PaymentPlan:
    """What a run would hold, and what it would leave out and why. Nothing is changed."""
    account = models.PayingAccount.objects.filter(pk=body.paying_account_id or 0).first()
    if body.paying_account_id and not account:
        raise invalid(("paying_account_id", "There is no such paying account."))
    plan = payment_plans.plan(account=account, due_by=body.due_by, invoice_ids=body.invoice_ids)
    return PaymentPlan.of(plan, body.invoice_ids or ())


@router.post("/payment-runs", auth=paying, response={201: PaymentRun})
def make_payment_run(
    request: Request,
    body: Confirmation,
    key: Annotated[str, Header(alias="Idempotency-Key", pattern=KEY_PATTERN)],
) -> Status[PaymentRun]:
    """Makes the previewed run, or answers `stale` if any invoice, amount or account has changed. The same
    key with the same digest gives the run that it made before.
    """
    run = payment_runs.confirm(
        account_id=body.paying_account_id,
        invoice_ids=body.invoice_ids,
        digest=body.digest,
        pay_on=body.pay_on,
        request_key=digest(f"{request.user.pk}:{key}"),  # Each person's keys are their own.
        actor=request.user,
    )
    return Status(201, payments.show(run.pk))


@router.get("/payment-runs", auth=reading, response=PaymentRunPage)
def list_payment_runs(request: Request, filters: Query[Listing]) -> dict[str, Any]:
    return filters.page(models.PaymentRun.objects.all(), payments.runs(), PaymentRunSummary.of)


@router.get(RUN, auth=Token(Scope.READ_PAYMENTS), response=PaymentRun)
def get_payment_run(request: Request, run_id: int) -> PaymentRun:
    return payments.show(run_id)


@router.get(f"{RUN}/file", auth=reading, openapi_extra=DOWNLOAD)
def download_payment_file(request: Request, run_id: int) -> FileResponse:
    """Always the same bytes, so give it to the bank only once. Payers are refused a file that is unsafe."""
    run = payments.find(run_id)
    content = BytesIO(payment_runs.download(run_id=run.pk, actor=request.user))
    return FileResponse(content, as_attachment=True, filename=run.file_name)


@router.post(f"{RUN}/mark-paid", auth=paying, response=PaymentRun)
def mark_payment_run_paid(request: Request, run_id: int) -> PaymentRun:
    """Every transfer that is still with the bank."""
    return _act(request, run_id, mark_run_paid)


@router.post(RUN + "/transfers/{int:line}/mark-paid", auth=paying, response=PaymentRun)
def mark_transfer_paid(request: Request, run_id: int, line: int, body: Remark = NO_REMARK) -> PaymentRun:
    return _act_on_transfer(request, run_id, line, [Payment.Status.EXPORTED], settle, body.note)


@router.post(RUN + "/transfers/{int:line}/return", auth=paying, response=PaymentRun)
def return_transfer(request: Request, run_id: int, line: int, body: Explanation) -> PaymentRun:
    """The bank sent it back. All that it settled returns to review, and needs a new approval."""
    return _act_on_transfer(request, run_id, line, Payment.LIVE, reverse, body.note)


@router.post(f"{RUN}/ask-to-void", auth=paying, response=PaymentRun)
def ask_to_void_payment_run(request: Request, run_id: int, body: Explanation) -> PaymentRun:
    """Only if the bank never had the file, or refused all of it. A second person must confirm."""
    return _act(request, run_id, voiding.ask, note=body.note)


@router.post(f"{RUN}/void", auth=seconding, response=PaymentRun)
def void_payment_run(request: Request, run_id: int, body: Explanation) -> PaymentRun:
    """Confirms someone else's request. Every invoice in the run returns to review."""
    return _act(request, run_id, voiding.confirm, note=body.note)


@router.post(f"{RUN}/keep", auth=seconding, response=PaymentRun)
def keep_payment_run(request: Request, run_id: int, body: Explanation) -> PaymentRun:
    """Declines the request to void it."""
    return _act(request, run_id, voiding.decline, note=body.note)


@router.post("/invoices/{int:invoice_id}/settle", auth=paying, response=Invoice)
def settle_invoice(request: Request, invoice_id: int, body: Settlement) -> Invoice:
    """Marks it paid by `method`, with no file. If it is in a run, its whole transfer is marked paid."""
    return invoices.act(request.user, invoice_id, settle, **body.model_dump())


@router.post("/invoices/{int:invoice_id}/reverse-payment", auth=paying, response=Invoice)
def reverse_payment(request: Request, invoice_id: int, body: Withdrawal) -> Invoice:
    """It was marked paid by mistake, and returns to review. If it is in a run, its transfer is returned."""
    return invoices.act(request.user, invoice_id, reverse, **body.model_dump())


def _act(request: Request, run_id: int, verb: Callable[..., None], **arguments: object) -> PaymentRun:
    verb(run_id=payments.find(run_id).pk, actor=request.user, **arguments)
    return payments.show(run_id)


def _act_on_transfer(
    request: Request, run_id: int, line: int, statuses: Collection[str], verb: Callable[..., None], note: str
) -> PaymentRun:
    """The services act on an invoice's live payment, which must still be the one in this run."""
    with write_lock():
        if (payment := payments.find(run_id).payments.filter(line=line).first()) is None:
            raise Http404
        if payment.status not in statuses:
            raise StaleError(f"That transfer is {payment.status} already.")
        verb(invoice_id=payment.invoice_id, revision=payment.invoice.revision, actor=request.user, note=note)
    return payments.show(run_id)
