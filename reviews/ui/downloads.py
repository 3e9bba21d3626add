"""Responses that the browser saves as files."""

from django.http import FileResponse, Http404
from django.utils.http import content_disposition_header

from reviews.invoices.models import Document, Invoice
from reviews.invoices.services import documents
from reviews.ui.access import Request


def download_headers(name: str) -> dict[str, str]:
    """Headers that make the browser save a generated response as a file."""
    return {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name) or ""}


def download_document(
    request: Request, document: Document, name: str, invoice: Invoice | None = None
) -> FileResponse:
    """Never shown inline, so that a script in a received file cannot run on this site."""
    try:
        file = documents.download(document=document, actor=request.user, invoice=invoice)
    except FileNotFoundError:
        raise Http404 from None
    return FileResponse(file, as_attachment=True, filename=name, content_type=document.media_type)
