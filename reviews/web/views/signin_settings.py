"""What admins do about signing in: the rule on second factors, lock-outs and lost phones."""

from functools import partial

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from reviews.models import Company, Role, User
from reviews.services import company, lockouts, resets, second_factors
from reviews.web.access import Request, allow
from reviews.web.dialogs import Dialog, ask, posted, reporting
from reviews.web.forms.account import SignInSettingsForm
from reviews.web.views.settings import SAVED, for_admins, saving
from reviews.web.views.signin import sso_return_url


@for_admins
def sign_in_settings(request: Request) -> HttpResponse:
    form = SignInSettingsForm(posted(request), instance=Company.load())
    dialog = Dialog("Signing in", "Save", SAVED, template="settings/signin.html")
    provider = settings.OIDC
    context = {
        "issuer": provider and provider.issuer,
        "roles_by_group": provider and [(group, sorted(roles)) for group, roles in provider.roles.items()],
        "return_url": sso_return_url(),
        "can_reset": resets.is_possible(),
        "locked_addresses": lockouts.BY_ADDRESS.barred().order_by("key")[:50],
    }
    return ask(request, dialog, form, saving(request, company.save), back=request.path, context=context)


@allow(Role.ADMIN)
@require_POST
def unlock_person(request: Request, pk: int) -> HttpResponse:
    with reporting(request, f"{get_object_or_404(User, pk=pk)} can sign in again."):
        lockouts.unlock(user_id=pk, actor=request.user)
    return redirect("people")


@allow(Role.ADMIN)
@require_POST
def unlock_addresses(request: Request) -> HttpResponse:
    with reporting(request, "No address is locked now."):
        lockouts.unlock_addresses(actor=request.user)
    return redirect("sign_in_settings")


@allow(Role.ADMIN)
def remove_second_factor(request: Request, pk: int) -> HttpResponse:
    if pk == request.user.pk:  # That takes their password.
        return redirect("remove_own_second_factor")
    title = f"Remove the second factor of {get_object_or_404(User, pk=pk)}"
    intro = "Make sure that it is they who asked. They are signed out, and their password alone lets them in."
    dialog = Dialog(title, "Remove", "The second factor is removed.", intro, is_grave=True)
    act = partial(second_factors.remove, user_id=pk, actor=request.user)
    return ask(request, dialog, forms.Form(posted(request)), act, back=reverse("people"))


urlpatterns = [
    path("", sign_in_settings, name="sign_in_settings"),
    path("addresses/unlock/", unlock_addresses, name="unlock_addresses"),
    path("people/<int:pk>/unlock/", unlock_person, name="unlock_person"),
    path("people/<int:pk>/second-factor/remove/", remove_second_factor, name="remove_second_factor"),
]
