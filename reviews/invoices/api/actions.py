"""What else people do to an invoice: comment, hold, cancel, withdraw its approval, handle its failure."""

from ninja import Router
from pydantic import Field

from reviews.accounts.models import Role, Scope
from reviews.api.access import Request, Token
from reviews.api.values import NO_REMARK, Day, Explanation, In, Password, Reasoning, Remark, Withdrawal
from reviews.approvals.services import return_to_review
from reviews.invoices.api import schemas as invoices
from reviews.invoices.api.schemas import Invoice
from reviews.invoices.services import comments, holds
from reviews.processing.services import failures

router = Router(tags=["Holds and failures"])
staff, admins = Token(Scope.MANAGE), Token(Scope.MANAGE, Role.ADMIN)


class Retry(In):
    password: Password = Field(default="", description="The file's, if it failed as `encrypted`.")


class Hold(In):
    until: Day = Field(description="The day of the reminder. The hold lasts until a person releases it.")
    note: Reasoning


NO_PASSWORD = Retry()


@router.post("/invoices/{int:invoice_id}/retry", auth=admins, response=Invoice)
def retry_invoice(request: Request, invoice_id: int, body: Retry = NO_PASSWORD) -> Invoice:
    """Runs again the stage that failed. Bad input and a person's decision are not retried."""
    return invoices.apply_to_invoice(request.user, invoice_id, failures.retry, password=body.password)


@router.post("/invoices/{int:invoice_id}/reopen", auth=admins, response=Invoice)
def reopen_invoice(request: Request, invoice_id: int, body: Remark = NO_REMARK) -> Invoice:
    """Hands a failed invoice to the reviewers. It needs a note, unless it timed out."""
    return invoices.apply_to_invoice(request.user, invoice_id, failures.reopen, note=body.note)


@router.post("/invoices/{int:invoice_id}/close", auth=admins, response=Invoice)
def close_invoice(request: Request, invoice_id: int, body: Remark = NO_REMARK) -> Invoice:
    """Takes a failed invoice off the list of failures. It can still be reopened."""
    return invoices.apply_to_invoice(request.user, invoice_id, failures.close, note=body.note)


@router.post(
    "/invoices/{int:invoice_id}/cancel", auth=Token(Scope.MANAGE, Role.REVIEWER, Role.ADMIN), response=Invoice
)
def cancel_invoice(request: Request, invoice_id: int, body: Explanation) -> Invoice:
    """For an invoice that is not yet in a payment run. It fails as `cancelled`."""
    return invoices.apply_to_invoice(request.user, invoice_id, failures.cancel, note=body.note)


@router.post(
    "/invoices/{int:invoice_id}/withdraw-approval",
    auth=Token(Scope.MANAGE, Role.MANAGER, Role.PAYER),
    response=Invoice,
)
def withdraw_approval(request: Request, invoice_id: int, body: Withdrawal) -> Invoice:
    """Sends an invoice back from `payment_ready` to `needs_review`."""
    return invoices.apply_to_invoice(
        request.user, invoice_id, return_to_review.send_back_approved, revision=body.revision, note=body.note
    )


@router.post("/invoices/{int:invoice_id}/hold", auth=staff, response=Invoice)
def hold_invoice(request: Request, invoice_id: int, body: Hold) -> Invoice:
    """It stays where it is, and its deadline is paused."""
    return invoices.apply_to_invoice(request.user, invoice_id, holds.hold, until=body.until, reason=body.note)


@router.post("/invoices/{int:invoice_id}/release-hold", auth=staff, response=Invoice)
def release_hold(request: Request, invoice_id: int) -> Invoice:
    return invoices.apply_to_invoice(request.user, invoice_id, holds.release)


@router.post("/invoices/{int:invoice_id}/comment", auth=staff, response=Invoice)
def comment_on_invoice(request: Request, invoice_id: int, body: Explanation) -> Invoice:
    """The comment is an event. `@name` tells that person."""
    return invoices.apply_to_invoice(request.user, invoice_id, comments.add_comment, text=body.note)
