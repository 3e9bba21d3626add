"""The admins' settings that are one form each, and what all the settings pages share."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse

from reviews.accounts.models import Role
from reviews.companies import forms
from reviews.companies.models import Company, Controls
from reviews.companies.services import company, controls
from reviews.processing.models import ModelCall, ModelEndpoint
from reviews.processing.services import llm
from reviews.ui.access import Request, allow
from reviews.ui.dialogs import Dialog, ask, posted
from reviews.ui.paging import page_of

SAVED = "The settings are saved."
SETTINGS_PAGE = "ui/settings_form.html"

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
    dialog = Dialog("Model", "Save", SAVED, intro, template="processing/llm.html")
    context = {"page": page_of(request, ModelCall.objects.all()), "spent": llm.tokens_this_month()}
    return ask(request, dialog, form, saving(request, llm.save), back=request.path, context=context)


@for_admins
def control_settings(request: Request) -> HttpResponse:
    form = forms.ControlsForm(posted(request), instance=Controls.load())
    intro = "How closely invoices are held to their orders, and what counts as a sign of fraud."
    dialog = Dialog("Controls", "Save", SAVED, intro, template=SETTINGS_PAGE)
    return ask(request, dialog, form, saving(request, controls.save), back=request.path)
