"""The mail that came in, and what became of each part."""

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from reviews.models import Event, Mail, MailPart
from reviews.web import timeline
from reviews.web.access import EVERYONE, Request, allow
from reviews.web.paging import page_of
from reviews.web.views.files import attachment


@allow(*EVERYONE)
@require_safe
def mails(request: Request) -> HttpResponse:
    return render(
        request, "mail/list.html", {"page": page_of(request, Mail.objects.prefetch_related("invoices"))}
    )


@allow(*EVERYONE)
@require_safe
def mail(request: Request, pk: int) -> HttpResponse:
    mail = get_object_or_404(Mail.objects.select_related("mailbox"), pk=pk)
    events = Event.objects.filter(subject=Event.subject_for(mail)).select_related("actor")
    parts = mail.parts.select_related("document", "invoice")
    return render(
        request,
        "mail/detail.html",
        {"mail": mail, "parts": parts, "entries": timeline.entries(events.reverse())},
    )


@allow(*EVERYONE)
@require_safe
def mail_file(request: Request, pk: int) -> FileResponse:
    return attachment(request, get_object_or_404(Mail, pk=pk).document, f"mail-{pk}.eml")


@allow(*EVERYONE)
@require_safe
def mail_part(request: Request, pk: int) -> FileResponse:
    part = get_object_or_404(MailPart, pk=pk)
    return attachment(request, part.document, part.file_name, part.invoice)
