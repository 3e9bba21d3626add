"""Pages to file a document as not an invoice, restore it or split it."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from reviews.intake.forms import SetAsideForm, SplitForm
from reviews.intake.services import mailroom
from reviews.intake.services.mailroom import CLERKS
from reviews.invoices.models import Invoice
from reviews.ui.access import Request, allow
from reviews.ui.dialogs import Dialog, ask, next_url, posted, reporting


@allow(*CLERKS)
def set_aside(request: Request, pk: int) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    title, intro = f"{invoice.file_name} is not an invoice", "The document is kept, and never paid."
    dialog = Dialog(title, "File the document", "The document is filed.", intro)
    act = partial(mailroom.set_aside, invoice_id=pk, actor=request.user)
    return ask(request, dialog, SetAsideForm(posted(request), invoice), act, back=invoice.get_absolute_url())


@allow(*CLERKS)
@require_POST
def restore(request: Request, pk: int) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    with reporting(request, "The invoice is now waiting for review."):
        mailroom.restore(invoice_id=pk, actor=request.user)
    return redirect(next_url(request, invoice.get_absolute_url()))


@allow(*CLERKS)
def split(request: Request, pk: int) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    intro = "Tick each page on which another invoice starts. The original is kept."
    dialog = Dialog(
        f"Split {invoice.file_name}", "Split", "The file is split.", intro, template="intake/split.html"
    )
    pages = range(1, mailroom.pages_to_split(invoice) + 1)
    form = SplitForm(posted(request), pages, initial={"revision": invoice.revision})
    act = partial(mailroom.split, invoice_id=pk, actor=request.user)
    context = {"invoice": invoice, "pages": pages}
    return ask(request, dialog, form, act, back=invoice.get_absolute_url(), context=context)
