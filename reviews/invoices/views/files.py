"""Uploading files, and serving originals and page images behind a permission check."""

import logging

import msgspec
from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from extraction.errors import DocumentError, ReaderError
from extraction.limits import MEGABYTE
from invoiceflow.storage import StorageError
from reviews.accounts.models import STAFF
from reviews.intake.services import intake
from reviews.invoices.models import Document, Invoice, Source, StoredReading
from reviews.invoices.services import documents
from reviews.invoices.views.viewer import Viewer
from reviews.ui.access import EVERYONE, Request, allow

logger = logging.getLogger(__name__)
_keep_for_an_hour = cache_control(private=True, max_age=3600)


@allow(*STAFF)
def upload(request: Request) -> HttpResponse:
    if files := request.FILES.getlist("files"):
        received: list[Invoice] = []
        for file in files:
            try:
                receipt = intake.receive(
                    file=file, name=file.name or "", source=Source.UPLOAD, actor=request.user
                )
            except StorageError as error:  # Each of the rest would wait for the same timeout.
                logger.warning("An upload was refused. %s", error)
                lost = ", ".join(each.name or "" for each in files[files.index(file) :])
                messages.error(request, f"{error} Not received, so upload again later: {lost}")
                return redirect("upload")
            received += receipt.invoices
            if receipt.problem:
                messages.error(request, f"{file.name}: {receipt.problem}")
        if received:
            messages.success(request, f"Received {len(received)} file{'s' * (len(received) > 1)}.")
        return redirect(received[0] if len(received) == 1 else reverse("invoices" if received else "mails"))
    context = {
        "is_empty": request.method == "POST",
        "file_megabytes": documents.LIMITS.file_bytes // MEGABYTE,
        "pages": documents.LIMITS.pages,
    }
    return render(request, "intake/upload.html", context)


@allow(*EVERYONE)
@require_safe
def original(request: Request, pk: int) -> FileResponse:
    invoice = get_object_or_404(Invoice.objects.select_related("document"), pk=pk)
    return attachment(request, invoice.document, invoice.file_name, invoice)


def saved_as(name: str) -> dict[str, str]:
    """The headers that make a download of a response that is not a file."""
    return {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name) or ""}


def attachment(
    request: Request, document: Document, name: str, invoice: Invoice | None = None
) -> FileResponse:
    """Always a download, so that nothing in a stranger's file runs on our pages."""
    try:
        file = documents.download(document=document, actor=request.user, invoice=invoice)
    except FileNotFoundError:
        raise Http404 from None
    return FileResponse(file, as_attachment=True, filename=name, content_type=document.media_type)


@allow(*EVERYONE)
@require_safe
@_keep_for_an_hour
def page_image(request: Request, pk: int, number: int) -> FileResponse:
    invoice = get_object_or_404(Invoice.objects.select_related("document"), pk=pk)
    if number not in Viewer.of(invoice).page_numbers:
        raise Http404
    try:
        return FileResponse(documents.page_image(invoice=invoice, number=number), content_type="image/webp")
    except (DocumentError, ReaderError, FileNotFoundError):
        raise Http404 from None


@allow(*EVERYONE)
@require_safe
@_keep_for_an_hour
def words(request: Request, pk: int) -> HttpResponse:
    """Each page's words, as text, left, top, right and bottom."""
    pages = get_object_or_404(StoredReading, invoice=get_object_or_404(Invoice, pk=pk)).pages
    content = {
        page.number: [[word.text, *(round(n, 4) for n in word.box)] for word in page.words] for page in pages
    }
    return HttpResponse(msgspec.json.encode(content), content_type="application/json")
