"""The admins' page for the outgoing server, and the mail that it has not sent."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from reviews.models import Delivery, OutgoingServer, Role
from reviews.services import deliveries
from reviews.web.access import Request, allow
from reviews.web.dialogs import Dialog, ask, posted, reporting
from reviews.web.forms.mail import RecipientForm
from reviews.web.forms.settings import OutgoingServerForm
from reviews.web.paging import page_of
from reviews.web.views.settings import SAVED, for_admins, saving


@for_admins
def outgoing_mail(request: Request) -> HttpResponse:
    server = OutgoingServer.load()
    form = OutgoingServerForm(posted(request), instance=server, initial={"port": server.port or 465})
    intro = "Notices always appear in the app. With a server here they also go by mail."
    dialog = Dialog("Outgoing mail", "Test and save", SAVED, intro, template="settings/outgoing.html")
    context = {"page": page_of(request, deliveries.unsent()), "can_send": server.is_usable}
    return ask(
        request, dialog, form, saving(request, deliveries.save_server), back=request.path, context=context
    )


@allow(Role.ADMIN)
def send_test(request: Request) -> HttpResponse:
    form = RecipientForm(posted(request), initial={"recipient": request.user.email})
    dialog = Dialog("Send a test mail", "Send", "The server has accepted the mail.")
    return ask(
        request,
        dialog,
        form,
        partial(deliveries.send_test, actor=request.user),
        back=reverse("outgoing_mail"),
    )


@allow(Role.ADMIN)
@require_POST
def send_again(request: Request, pk: int) -> HttpResponse:
    get_object_or_404(Delivery, pk=pk)
    with reporting(request, "It will be sent again."):
        deliveries.send_again(delivery_id=pk, actor=request.user)
    return redirect("outgoing_mail")
