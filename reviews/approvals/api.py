"""API routes for managers' decisions."""

from ninja import Router
from pydantic import Field

from reviews.accounts.models import Scope
from reviews.api.access import Request, Token
from reviews.api.values import Digest, Id, InSchema, Note, RequiredNote
from reviews.approvals.models import Verdict
from reviews.approvals.services import approvals
from reviews.invoices.api import schemas
from reviews.invoices.api.schemas import Invoice

router = Router(tags=["Approval"])
_AUTH = Token(Scope.APPROVE)


class Seen(InSchema):
    """The round, digest and step of the invoice's `approval`, as you read them."""

    round: Id
    digest: Digest
    step: Id
    note: Note = Field("", description="Needed to approve past a waived finding, or if a setting says so.")


class Objection(Seen):
    note: RequiredNote


@router.post("/invoices/{int:invoice_id}/approve", auth=_AUTH, response=Invoice)
def approve_invoice(request: Request, invoice_id: int, body: Seen) -> Invoice:
    """Approves the open step; after the last, the invoice is `payment_ready`. Whoever edited or submitted
    it, entered its bank account, or made a change that helped it pass, cannot approve it.
    """
    return _decide(request, invoice_id, body, Verdict.APPROVE)


@router.post("/invoices/{int:invoice_id}/reject", auth=_AUTH, response=Invoice)
def reject_invoice(request: Request, invoice_id: int, body: Objection) -> Invoice:
    """The invoice fails as `rejected`, and will not be paid."""
    return _decide(request, invoice_id, body, Verdict.REJECT)


@router.post("/invoices/{int:invoice_id}/send-back", auth=_AUTH, response=Invoice)
def send_back_invoice(request: Request, invoice_id: int, body: Objection) -> Invoice:
    """Closes the round, and returns the invoice to `needs_review`."""
    return _decide(request, invoice_id, body, Verdict.SEND_BACK)


def _decide(request: Request, invoice_id: int, body: Seen, verdict: Verdict) -> Invoice:
    seen = approvals.SeenRound(schemas.get_invoice_or_404(invoice_id).pk, body.round, body.digest, body.step)
    approvals.decide(seen=seen, verdict=verdict, actor=request.user, note=body.note)
    return schemas.invoice_response(invoice_id, request.user)
