"""Views that serve an invoice's original file, page images and words."""

import msgspec
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from extraction.errors import DocumentError, ReaderError
from reviews.invoices.models import Invoice, StoredReading
from reviews.invoices.services import documents
from reviews.invoices.views.viewer import DocumentViewer
from reviews.ui.access import EVERYONE, Request, allow
from reviews.ui.downloads import download_document

_keep_for_an_hour = cache_control(private=True, max_age=3600)


@allow(*EVERYONE)
@require_safe
def original(request: Request, pk: int) -> FileResponse:
    invoice = get_object_or_404(Invoice.objects.select_related("document"), pk=pk)
    return download_document(request, invoice.document, invoice.file_name, invoice)


@allow(*EVERYONE)
@require_safe
@_keep_for_an_hour
def page_image(request: Request, pk: int, number: int) -> FileResponse:
    invoice = get_object_or_404(Invoice.objects.select_related("document"), pk=pk)
    if number not in DocumentViewer.for_invoice(invoice).page_numbers:
        raise Http404
    try:
        return FileResponse(documents.page_image(invoice=invoice, number=number), content_type="image/webp")
    except (DocumentError, ReaderError, FileNotFoundError):
        raise Http404 from None


@allow(*EVERYONE)
@require_safe
@_keep_for_an_hour
def words(request: Request, pk: int) -> HttpResponse:
    """Each page's words as [text, left, top, right, bottom], for picking values from the page."""
    pages = get_object_or_404(StoredReading, invoice=get_object_or_404(Invoice, pk=pk)).pages
    content = {
        page.number: [[word.text, *(round(n, 4) for n in word.box)] for word in page.words] for page in pages
    }
    return HttpResponse(msgspec.json.encode(content), content_type="application/json")
