"""The admins' settings: the company, its deadlines, its people and its mail servers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from reviews.models import Company, Delivery, ModelCall, ModelEndpoint, OutgoingServer, Role, User
from reviews.services import company, consulting, deliveries, lockouts
from reviews.services import people as staffing
from reviews.web.access import Request, allow
from reviews.web.dialogs import Dialog, ask, posted, reporting
from reviews.web.forms import settings as forms
from reviews.web.forms.mail import RecipientForm
from reviews.web.paging import page_of

SAVED = "The settings are saved."
SETTINGS_PAGE = "settings/form.html"

for_admins = allow(Role.ADMIN, readers=(Role.AUDITOR,))


def saving(request: Request, save: Callable[..., object], **arguments: Any) -> Callable[..., object]:
    """Adapts a service that takes `values` to `ask`, which passes them as keywords."""
    return lambda **values: save(values=values, actor=request.user, **arguments)


@for_admins
def company_settings(request: Request) -> HttpResponse:
    form = forms.CompanyForm(posted(request), instance=Company.load())
    dialog = Dialog("Company", "Save", SAVED, template=SETTINGS_PAGE)
    return ask(request, dialog, form, saving(request, company.save), back=request.path)


@for_admins
def workflow_settings(request: Request) -> HttpResponse:
    form = forms.WorkflowForm(posted(request), instance=Company.load())
    intro = "An invoice that waits for review or approval has a deadline. A hold pauses it."
    dialog = Dialog("Deadlines and approval", "Save", SAVED, intro, template=SETTINGS_PAGE)
    return ask(request, dialog, form, saving(request, company.save), back=request.path)


@for_admins
def model_settings(request: Request) -> HttpResponse:
    form = forms.ModelEndpointForm(posted(request), instance=ModelEndpoint.load())
    intro = (
        "A language model can suggest values where the reader is unsure. The text of those invoices is sent "
        "to it. Its suggestions count only if they are on the page, and a person always reviews them."
    )
    dialog = Dialog("Model", "Save", SAVED, intro, template="settings/model.html")
    context = {"page": page_of(request, ModelCall.objects.all()), "spent": consulting.tokens_this_month()}
    return ask(request, dialog, form, saving(request, consulting.save), back=request.path, context=context)


@for_admins
@require_safe
def people(request: Request) -> HttpResponse:
    page = page_of(request, User.objects.select_related("second_factor").order_by("-is_active", "username"))
    return render(request, "settings/people.html", {"page": page, "locked": lockouts.locked_among(page)})


@allow(Role.ADMIN)
def person(request: Request, pk: int | None = None) -> HttpResponse:
    user = get_object_or_404(User, pk=pk) if pk else User()

    def save(password: str = "", **values: Any) -> None:
        staffing.save(user_id=pk, values=values, password=password, actor=request.user)

    dialog = Dialog(f"Edit {user}" if pk else "Add a person", "Save", "The person is saved.")
    return ask(
        request, dialog, forms.PersonForm(posted(request), instance=user), save, back=reverse("people")
    )


@for_admins
def outgoing_mail(request: Request) -> HttpResponse:
    server = OutgoingServer.load()
    form = forms.OutgoingServerForm(posted(request), instance=server, initial={"port": server.port or 465})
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
