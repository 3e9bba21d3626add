"""API routes to comment on, hold, cancel, send back, retry, reopen and close an invoice."""

from ninja import Router
from pydantic import Field

from reviews.accounts.models import Role, Scope
from reviews.api.access import Request, Token
from reviews.api.values import (
    NO_REMARK,
    Day,
    Explanation,
    InSchema,
    Password,
    Remark,
    RequiredNote,
    Withdrawal,
)
from reviews.approvals.services import return_to_review
from reviews.invoices.api.schemas import Invoice, apply_to_invoice
from reviews.invoices.services import comments, holds
from reviews.processing.services import failures

router = Router(tags=["Holds and failures"])
staff, admins = Token(Scope.MANAGE), Token(Scope.MANAGE, Role.ADMIN)


class Retry(InSchema):
    password: Password = Field(
        default="", description="The file's password, if the invoice failed as `encrypted`."
    )


class Hold(InSchema):
    until: Day = Field(description="The day of the reminder. The hold lasts until a person releases it.")
    note: RequiredNote


NO_PASSWORD = Retry()


@router.post("/invoices/{int:invoice_id}/retry", auth=admins, response=Invoice)
def retry_invoice(request: Request, invoice_id: int, body: Retry = NO_PASSWORD) -> Invoice:
    """Runs the failed stage again. An unusable file or a rejection cannot be retried."""
    return apply_to_invoice(request.user, invoice_id, failures.retry, password=body.password)


@router.post("/invoices/{int:invoice_id}/reopen", auth=admins, response=Invoice)
def reopen_invoice(request: Request, invoice_id: int, body: Remark = NO_REMARK) -> Invoice:
    """Returns a failed invoice to review. A note is required, unless the invoice timed out."""
    return apply_to_invoice(request.user, invoice_id, failures.reopen, note=body.note)


@router.post("/invoices/{int:invoice_id}/close", auth=admins, response=Invoice)
def close_invoice(request: Request, invoice_id: int, body: Remark = NO_REMARK) -> Invoice:
    """Takes a failed invoice off the list of failures. It can still be reopened."""
    return apply_to_invoice(request.user, invoice_id, failures.close, note=body.note)


@router.post(
    "/invoices/{int:invoice_id}/cancel", auth=Token(Scope.MANAGE, Role.REVIEWER, Role.ADMIN), response=Invoice
)
def cancel_invoice(request: Request, invoice_id: int, body: Explanation) -> Invoice:
    """Cancels an invoice that is not yet in a payment run. Its state becomes `failed`, reason `cancelled`."""
    return apply_to_invoice(request.user, invoice_id, failures.cancel, note=body.note)


@router.post(
    "/invoices/{int:invoice_id}/withdraw-approval",
    auth=Token(Scope.MANAGE, Role.MANAGER, Role.PAYER),
    response=Invoice,
)
def withdraw_approval(request: Request, invoice_id: int, body: Withdrawal) -> Invoice:
    """Sends an invoice back from `payment_ready` to `needs_review`."""
    return apply_to_invoice(
        request.user, invoice_id, return_to_review.send_back_approved, revision=body.revision, note=body.note
    )


@router.post("/invoices/{int:invoice_id}/hold", auth=staff, response=Invoice)
def hold_invoice(request: Request, invoice_id: int, body: Hold) -> Invoice:
    """Keeps the invoice in its current state, and pauses its deadline."""
    return apply_to_invoice(request.user, invoice_id, holds.hold, until=body.until, reason=body.note)


@router.post("/invoices/{int:invoice_id}/release-hold", auth=staff, response=Invoice)
def release_hold(request: Request, invoice_id: int) -> Invoice:
    return apply_to_invoice(request.user, invoice_id, holds.release)


@router.post("/invoices/{int:invoice_id}/comment", auth=staff, response=Invoice)
def comment_on_invoice(request: Request, invoice_id: int, body: Explanation) -> Invoice:
    """Adds a comment to the audit trail. `@name` notifies that person."""
    return apply_to_invoice(request.user, invoice_id, comments.add_comment, text=body.note)
