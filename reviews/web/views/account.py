"""The first run, signing in, and a person's own password and notices."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.db import DatabaseError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from reviews.models import Company, User
from reviews.services import people
from reviews.web.access import EVERYONE, Request, allow
from reviews.web.dialogs import Dialog, ask, posted
from reviews.web.forms.settings import CompanyForm, FirstAdminForm
from reviews.web.paging import page_of
from reviews.workflow.errors import RefusedError

sign_in = auth_views.LoginView.as_view(
    template_name="account/sign_in.html", extra_context={"is_set_up": lambda: User.objects.exists()}
)
sign_out = auth_views.LogoutView.as_view()


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    try:
        Company.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


@login_not_required
def setup(request: Request, token: str) -> HttpResponse:
    expected = people.setup_token()
    if expected is None or not constant_time_compare(token, expected):
        raise Http404
    admin, company = FirstAdminForm(posted(request)), CompanyForm(posted(request), instance=Company())
    if all([admin.is_valid(), company.is_valid()]):
        try:
            password = admin.cleaned_data["password"]
            user = people.set_up(company=company.cleaned_data, admin=admin.values, password=password)
        except RefusedError as refusal:
            admin.add_error(None, str(refusal))
        else:
            login(request, user)
            messages.success(request, "InvoiceFlow is set up.")
            return redirect("home")
    return render(request, "account/setup.html", {"admin_form": admin, "company_form": company})


@allow(*EVERYONE)
def password(request: Request) -> HttpResponse:
    def change(new_password1: str, **rest: str) -> None:
        update_session_auth_hash(
            request, people.change_own_password(actor=request.user, password=new_password1)
        )

    form = PasswordChangeForm(request.user, posted(request))
    form.fields["new_password1"].help_text = FirstAdminForm.base_fields["password"].help_text
    dialog = Dialog("Change your password", "Change password", "Your password has been changed.")
    return ask(request, dialog, form, change, back=reverse("home"))


@allow(*EVERYONE)
@require_safe
def notices(request: Request) -> HttpResponse:
    page = page_of(request, request.user.notices.all())
    shown = list(page)
    request.user.notices.filter(pk__in=[notice.pk for notice in shown]).update(seen=True)
    return render(request, "account/notices.html", {"page": page, "notices": shown})
