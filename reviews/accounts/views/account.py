"""The first-run page, and a user's own account and password."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from reviews.accounts.forms import ChangePasswordForm, FirstAdminForm
from reviews.accounts.services import signin, users
from reviews.accounts.views import sessions
from reviews.companies.forms import CompanyForm
from reviews.companies.models import Company
from reviews.ui.access import EVERYONE, Request, allow
from reviews.ui.dialogs import Dialog, handle_form, post_data, refusals_shown_in


@login_not_required
def setup(request: Request, token: str) -> HttpResponse:
    expected = users.setup_token()
    if expected is None or not constant_time_compare(token, expected):
        raise Http404
    admin, company = FirstAdminForm(post_data(request)), CompanyForm(post_data(request), instance=Company())
    if all([admin.is_valid(), company.is_valid()]):
        with refusals_shown_in(admin):
            values = dict(admin.cleaned_data)
            password = values.pop("password")
            user = users.create_first_admin(company=company.cleaned_data, admin=values, password=password)
            sessions.start_session(request, user)
            messages.success(request, "InvoiceFlow is set up.")
            return redirect("home")
    return render(request, "accounts/setup.html", {"admin_form": admin, "company_form": company})


@allow(*EVERYONE)
@require_safe
def account(request: Request) -> HttpResponse:
    return render(request, "accounts/account.html")


@allow(*EVERYONE)
def change_password(request: Request) -> HttpResponse:
    def change(old_password: str, new_password1: str, **rest: str) -> None:
        confirm_password(request, old_password)
        user = users.change_password(user_id=request.user.pk, password=new_password1, actor=request.user)
        update_session_auth_hash(request, user)

    if request.user.uses_sso:
        return redirect("account")
    form = ChangePasswordForm(request.user, post_data(request))
    dialog = Dialog("Change your password", "Change password", "Your password has been changed.")
    return handle_form(request, dialog, form, change, back="account")


def confirm_password(request: Request, password: str) -> None:
    """A wrong password counts towards lock-out, so that an open session cannot be used for guessing."""
    signin.check_password(
        username=request.user.username,
        password=password,
        address=sessions.client_address(request),
        refusal="That is not your password.",
    )
