"""Writing to a supplier, from a draft: about an invoice, about a mail, or to advise of a payment."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from reviews.models import Invoice, Mail, OutgoingServer, PaymentRun, Role
from reviews.models.user import STAFF
from reviews.services import letters, remittances, sent_transfers
from reviews.services.letters import Letter
from reviews.web.access import Request, allow
from reviews.web.dialogs import Dialog, ask, posted
from reviews.web.forms.mail import LetterForm

_PAGE = "mail/write.html"


@allow(*STAFF)
def write(request: Request, pk: int, model: type[Invoice] | type[Mail]) -> HttpResponse:
    about: Invoice | Mail = get_object_or_404(model, pk=pk)  # type: ignore[assignment]
    purpose = request.GET.get("purpose", "")
    purpose = purpose if purpose in letters.PURPOSES else letters.likely_purpose(about)
    draft = letters.draft(about=about, purpose=purpose, actor=request.user)
    dialog = Dialog("Write to the supplier", "Send", "The mail is on its way.", template=_PAGE)
    send, back = partial(letters.send, about=about), about.get_absolute_url()
    return _ask(
        request, dialog, draft, send, about=about, back=back, purpose=purpose, purposes=letters.PURPOSES
    )


@allow(Role.PAYER)
def remittance_advice(request: Request, pk: int, line: int) -> HttpResponse:
    run = get_object_or_404(PaymentRun.objects.defer("content"), pk=pk)
    transfer = next(iter(sent_transfers.of(run, line=line)), None)
    if transfer is None or not transfer.is_live:
        raise Http404
    draft = remittances.draft(run=run, transfer=transfer, actor=request.user)
    dialog = Dialog("Remittance advice", "Send", "The advice is on its way.", template=_PAGE)
    send = partial(remittances.send, transfer=transfer)
    return _ask(request, dialog, draft, send, about=transfer.first.invoice, back=run.get_absolute_url())


def _ask(
    request: Request,
    dialog: Dialog,
    draft: Letter,
    send: Callable[..., object],
    *,
    about: Invoice | Mail,
    back: str,
    **context: object,
) -> HttpResponse:
    def act(**values: str) -> None:
        send(letter=Letter(**values), actor=request.user)

    context |= {
        "about": about,
        "draft": draft,
        "can_send": OutgoingServer.load().is_usable,
        "letters": letters.sent_about(about),
    }
    form = LetterForm(posted(request), initial=asdict(draft))
    return ask(request, dialog, form, act, back=back, context=context)
