"""The mailroom: the mail that came in, what became of each part, and overruling that."""

from dataclasses import asdict
from functools import partial

from django.db.models import Prefetch
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST, require_safe

from reviews.mail import archives
from reviews.models import Event, Invoice, Mail, MailPart, OutgoingServer
from reviews.services import letters, mailroom
from reviews.services.mailroom import CLERKS
from reviews.web import timeline
from reviews.web.access import EVERYONE, Request, allow
from reviews.web.dialogs import Dialog, ask, next_url, posted, reporting
from reviews.web.forms.actions import OptionalNoteForm
from reviews.web.forms.mail import LetterForm, SetAsideForm, SplitForm
from reviews.web.paging import page_of
from reviews.web.views.files import attachment
from reviews.workflow.guards import STAFF

_SUFFIXES = {archives.OUTLOOK: "msg", archives.ZIP: "zip", archives.WINMAIL: "dat", archives.SMIME: "p7m"}


@allow(*EVERYONE)
@require_safe
def mails(request: Request) -> HttpResponse:
    every = Mail.objects.for_lists()
    views = {
        "": ("All", every),
        "tasks": ("To look at", every.tasks()),
        "ignored": ("Ignored", every.exclude(ignored_because="")),
    }
    shown = request.GET.get("show", "") if request.GET.get("show") in views else ""
    parts = Prefetch("parts", MailPart.objects.select_related("invoice"))
    context = {
        "shown": shown,
        "tabs": [(name, label, rows.count()) for name, (label, rows) in views.items()],
        "page": page_of(request, views[shown][1].prefetch_related(parts)),
    }
    return render(request, "mail/list.html", context)


@allow(*EVERYONE)
@require_safe
def mail(request: Request, pk: int) -> HttpResponse:
    mail = get_object_or_404(Mail.objects.select_related("mailbox"), pk=pk)
    events = Event.objects.filter(subject=Event.subject_for(mail)).select_related("actor")
    parts = mail.parts.select_related("document", "invoice", "taken_by")
    context = {
        "mail": mail,
        "parts": [
            (
                p,
                p.invoice and mailroom.can_restore(p.invoice),
                p.invoice and mailroom.can_set_aside(p.invoice),
            )
            for p in parts
        ],
        "letters": letters.sent_about(mail),
        "entries": timeline.entries(events.reverse()),
        "is_clerk": request.user.holds(*CLERKS),
    }
    return render(request, "mail/detail.html", context)


@allow(*EVERYONE)
@require_safe
def mail_file(request: Request, pk: int) -> FileResponse:
    document = get_object_or_404(Mail, pk=pk).document
    return attachment(request, document, f"mail-{pk}.{_SUFFIXES.get(document.media_type, 'eml')}")


@allow(*EVERYONE)
@require_safe
def mail_part(request: Request, pk: int) -> FileResponse:
    part = get_object_or_404(MailPart, pk=pk)
    return attachment(request, part.document, part.file_name, part.invoice)


@allow(*CLERKS)
@require_POST
def take_part(request: Request, pk: int) -> HttpResponse:
    part = get_object_or_404(MailPart, pk=pk)
    with reporting(request, "It will be read as an invoice."):
        mailroom.take_part(part_id=pk, actor=request.user)
    return redirect(part.mail)


@allow(*CLERKS)
@require_POST
def take_text(request: Request, pk: int) -> HttpResponse:
    mail = get_object_or_404(Mail, pk=pk)
    with reporting(request, "The text will be read as an invoice."):
        mailroom.take_text(mail_id=pk, actor=request.user)
    return redirect(mail)


@allow(*CLERKS)
def finish(request: Request, pk: int) -> HttpResponse:
    mail = get_object_or_404(Mail, pk=pk)
    dialog = Dialog(
        "Mark as dealt with",
        "Mark as dealt with",
        "The mail is dealt with.",
        "It leaves the list of mail to look at, and is kept.",
    )
    act = partial(mailroom.finish, mail_id=pk, actor=request.user)
    return ask(request, dialog, OptionalNoteForm(posted(request)), act, back=mail.get_absolute_url())


@allow(*CLERKS)
def set_aside(request: Request, pk: int) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    dialog = Dialog(
        f"{invoice.file_name} is not a bill", "File it", "It is filed.", "It is kept, and never paid."
    )
    act = partial(mailroom.set_aside, invoice_id=pk, actor=request.user)
    return ask(request, dialog, SetAsideForm(posted(request), invoice), act, back=invoice.get_absolute_url())


@allow(*CLERKS)
@require_POST
def restore(request: Request, pk: int) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    with reporting(request, "It is now waiting for review."):
        mailroom.restore(invoice_id=pk, actor=request.user)
    return redirect(next_url(request, invoice.get_absolute_url()))


@allow(*CLERKS)
def split(request: Request, pk: int) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    intro = "Tick each page on which another invoice starts. The original is kept."
    dialog = Dialog(
        f"Split {invoice.file_name}", "Split", "The file is split.", intro, template="mail/split.html"
    )
    pages = range(1, mailroom.pages_to_split(invoice) + 1)
    form = SplitForm(posted(request), pages, initial={"revision": invoice.revision})
    act = partial(mailroom.split, invoice_id=pk, actor=request.user)
    return ask(
        request,
        dialog,
        form,
        act,
        back=invoice.get_absolute_url(),
        context={"invoice": invoice, "pages": pages},
    )


@allow(*STAFF)
def write(request: Request, pk: int, model: type[Invoice] | type[Mail]) -> HttpResponse:
    about: Invoice | Mail = get_object_or_404(model, pk=pk)  # type: ignore[assignment]
    purpose = request.GET.get("purpose", "")
    purpose = purpose if purpose in letters.PURPOSES else letters.likely_purpose(about)
    draft = letters.draft(about=about, purpose=purpose, author=request.user)

    def send(**values: str) -> None:
        letters.send(about=about, letter=letters.Letter(**values), actor=request.user)

    dialog = Dialog("Write to the supplier", "Send", "The mail is on its way.", template="mail/write.html")
    context = {
        "about": about,
        "draft": draft,
        "purpose": purpose,
        "purposes": letters.PURPOSES,
        "can_send": OutgoingServer.load().is_usable,
        "letters": letters.sent_about(about),
    }
    form = LetterForm(posted(request), initial=asdict(draft))
    return ask(request, dialog, form, send, back=about.get_absolute_url(), context=context)


urlpatterns: list[URLPattern] = [
    path("", mails, name="mails"),
    path("<int:pk>/", mail, name="mail"),
    path("<int:pk>/file/", mail_file, name="mail_file"),
    path("<int:pk>/take/", take_text, name="take_text"),
    path("<int:pk>/finish/", finish, name="finish_mail"),
    path("<int:pk>/write/", write, {"model": Mail}, name="answer_mail"),
    path("parts/<int:pk>/", mail_part, name="mail_part"),
    path("parts/<int:pk>/take/", take_part, name="take_part"),
]
one_invoice = [
    path("set-aside/", set_aside, name="set_aside"),
    path("restore/", restore, name="restore"),
    path("split/", split, name="split"),
    path("write/", write, {"model": Invoice}, name="write_to_supplier"),
]
