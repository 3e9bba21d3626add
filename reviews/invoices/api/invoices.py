"""API routes to upload documents, and to list, read and download invoices."""

from typing import Annotated, Any

from django.http import FileResponse, Http404, HttpResponse
from ninja import File, Header, Query, Router, Status, UploadedFile
from pydantic import AfterValidator, Field

from extraction.reading import Kind
from reviews.accounts.models import Scope
from reviews.api.access import MULTIPART, Request, Token
from reviews.api.paging import Listing
from reviews.api.problems import validation_error
from reviews.api.values import (
    DOWNLOAD,
    KEY_PATTERN,
    Currency,
    Day,
    DocumentNumber,
    NullableText,
    OutSchema,
    QueryId,
    Timestamp,
)
from reviews.approvals.selectors import approvers
from reviews.checks.models import InvoiceFinding
from reviews.core.text import number_key, order_key
from reviews.intake.services import idempotency
from reviews.invoices import models
from reviews.invoices.api.schemas import (
    FindingCode,
    Invoice,
    InvoicePage,
    InvoiceSummary,
    get_invoice_or_404,
    invoice_response,
)
from reviews.invoices.models import LISTED, Reason, State
from reviews.invoices.services import documents

router = Router(tags=["Invoices"])
reading = Token(Scope.READ_INVOICES)


class Receipt(OutSchema):
    sha256: str
    invoice_ids: list[int] = Field(description="One for a file; any number for a mail or an archive.")
    problem: NullableText = Field(
        description="Why a mail or an archive gave no invoice, or may hold another."
    )


class InvoiceFilters(Listing):
    state: list[State] = Field([], max_length=len(State), description="Repeat it for any of several.")
    reason: Reason | None = None
    kind: Kind | None = None
    finding: FindingCode | None = Field(None, description="The code of an open finding.")
    supplier_id: QueryId | None = None
    invoice_number: Annotated[DocumentNumber, AfterValidator(number_key)] | None = Field(
        None, description="Case, spaces and punctuation are ignored."
    )
    po_number: Annotated[DocumentNumber, AfterValidator(order_key)] | None = None
    currency: Currency | None = None
    due_from: Day | None = None
    due_to: Day | None = Field(None, description="Inclusive.")
    received_from: Timestamp | None = None
    received_before: Timestamp | None = None
    awaiting_me: bool = Field(
        False, description="Only invoices whose open step the token's owner can approve."
    )
    include_filed: bool = Field(False, description="Also supporting, ignored and split files.")


@router.post("/documents", auth=Token(Scope.UPLOAD, takes=MULTIPART), response={201: Receipt})
def upload_document(
    request: Request,
    response: HttpResponse,
    file: File[UploadedFile],
    key: Annotated[
        str | None,
        Header(alias="Idempotency-Key", pattern=KEY_PATTERN, description="Makes a retry safe."),
    ] = None,
) -> Status[idempotency.UploadResult]:
    """Takes an invoice, a mail or an archive, and returns before it is read. The same key with the same
    bytes gives the first answer again, with the header `Idempotent-Replayed: true`; other bytes are refused.
    """
    if sum(len(files) for _, files in request.FILES.lists()) > 1:
        raise validation_error(("file", "Send one file in each request, or several in a zip."))
    answer = idempotency.receive_once(
        file=file, name=file.name or "", key=key or "", source=models.Source.API, actor=request.user
    )
    if answer.is_repeat:
        response["Idempotent-Replayed"] = "true"
    return Status(201, answer)


@router.get("/invoices", auth=reading, response=InvoicePage)
def list_invoices(request: Request, filters: Query[InvoiceFilters]) -> dict[str, Any]:
    rows = approvers.waiting_for(request.user) if filters.awaiting_me else models.Invoice.objects.all()
    lookups = filters.lookups(
        state="state__in",
        reason="failure_reason",
        kind="kind",
        supplier_id="supplier",
        invoice_number="number_key",
        po_number="order_key",
        currency="currency",
        due_from="due_date__gte",
        due_to="due_date__lte",
        received_from="received_at__gte",
        received_before="received_at__lt",
    )
    if filters.finding:
        found = InvoiceFinding.objects.filter(code=filters.finding, waived_by=None)
        rows = rows.filter(pk__in=found.values("invoice"))
    if not filters.include_filed:
        rows = rows.filter(LISTED)
    for_display = models.Invoice.objects.for_lists().defer("lines")
    return filters.page(rows.filter(**lookups), for_display, InvoiceSummary.from_invoice)


@router.get("/invoices/{int:invoice_id}", auth=reading, response=Invoice)
def get_invoice(request: Request, invoice_id: int) -> Invoice:
    return invoice_response(invoice_id, request.user)


@router.get("/invoices/{int:invoice_id}/file", auth=reading, openapi_extra=DOWNLOAD)
def download_invoice_file(request: Request, invoice_id: int) -> FileResponse:
    """The original file, unchanged. Each download is recorded in the audit trail."""
    invoice = get_invoice_or_404(invoice_id)
    try:
        file = documents.download(document=invoice.document, actor=request.user, invoice=invoice)
    except FileNotFoundError:
        raise Http404 from None
    media_type = invoice.document.media_type
    return FileResponse(file, as_attachment=True, filename=invoice.file_name, content_type=media_type)
