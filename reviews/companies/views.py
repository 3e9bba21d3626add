"""Settings pages for the company's details, deadlines and controls."""

from django.http import HttpResponse

from reviews.companies import forms
from reviews.companies.models import Company, Controls
from reviews.companies.services import save_company, save_controls
from reviews.ui.access import Request, for_admins
from reviews.ui.dialogs import SAVED, Dialog, handle_form, post_data, save_action

SETTINGS_PAGE = "ui/settings_form.html"


@for_admins
def company_settings(request: Request) -> HttpResponse:
    form = forms.CompanyForm(post_data(request), instance=Company.load())
    dialog = Dialog("Company", "Save", SAVED, template=SETTINGS_PAGE)
    return handle_form(request, dialog, form, save_action(request, save_company), back=request.path)


@for_admins
def workflow_settings(request: Request) -> HttpResponse:
    form = forms.WorkflowForm(post_data(request), instance=Company.load())
    intro = "An invoice that waits for review or approval has a deadline. A hold pauses the deadline."
    dialog = Dialog("Deadlines and approval", "Save", SAVED, intro, template=SETTINGS_PAGE)
    return handle_form(request, dialog, form, save_action(request, save_company), back=request.path)


@for_admins
def control_settings(request: Request) -> HttpResponse:
    form = forms.ControlsForm(post_data(request), instance=Controls.load())
    intro = "How closely invoices must match their orders, and what counts as a sign of fraud."
    dialog = Dialog("Controls", "Save", SAVED, intro, template=SETTINGS_PAGE)
    return handle_form(request, dialog, form, save_action(request, save_controls), back=request.path)
