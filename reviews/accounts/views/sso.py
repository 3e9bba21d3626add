"""Single sign-on: the redirect to the identity provider, and the return from it."""

from http import HTTPStatus

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from reviews.accounts import oidc
from reviews.accounts.services import sso
from reviews.accounts.views import sessions
from reviews.core.errors import RefusedError
from reviews.ui.access import Request
from reviews.ui.dialogs import next_url

_NEXT_URL_KEY = "sso_next_url"


@login_not_required
@require_GET
def start_sso(request: Request) -> HttpResponse:
    """Reached by a link, since the content security policy lets no form lead to another site."""
    if settings.OIDC is None:
        raise Http404
    request.session[_NEXT_URL_KEY] = next_url(request, "home")
    try:
        return oidc.redirect_to_provider(request, settings.OIDC, redirect_uri=sso_return_url())
    except RefusedError as refusal:
        return _render_refusal(request, refusal)


@login_not_required
@require_GET
def finish_sso(request: Request) -> HttpResponse:
    if settings.OIDC is None:
        raise Http404
    try:
        identity = oidc.fetch_identity(request, settings.OIDC)
        user = sso.admit_user(identity=identity, roles_by_group=settings.OIDC.roles)
    except RefusedError as refusal:
        return _render_refusal(request, refusal)
    destination = request.session.pop(_NEXT_URL_KEY, "home")
    sessions.start_session(request, user)
    return redirect(destination)


def sso_return_url() -> str:
    return settings.SITE_URL + reverse("finish_sso")


def _render_refusal(request: Request, refusal: RefusedError) -> HttpResponse:
    is_provider_fault = isinstance(refusal, oidc.ProviderError)
    status = HTTPStatus.SERVICE_UNAVAILABLE if is_provider_fault else HTTPStatus.FORBIDDEN
    return render(request, "accounts/sso_refused.html", {"reason": refusal}, status=status)
