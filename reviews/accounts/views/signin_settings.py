"""The admins' page on signing in: the rule on second factors, and locked addresses."""

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from reviews.models import Company, Role
from reviews.services import company, lockouts, resets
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
def unlock_addresses(request: Request) -> HttpResponse:
    with reporting(request, "No address is locked now."):
        lockouts.unlock_addresses(actor=request.user)
    return redirect("sign_in_settings")
