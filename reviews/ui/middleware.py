"""What every request and response goes through."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django_htmx.http import HttpResponseClientRedirect

from reviews.accounts.services import mfa
from reviews.accounts.views.sessions import parse_address
from reviews.companies.models import Company
from reviews.ui.access import Request

Handler = Callable[[Request], HttpResponseBase]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def trust_proxy(get_response: Handler) -> Handler:
    """Believe the scheme and the client's address only when the configured proxy states them."""

    def middleware(request: Request) -> HttpResponseBase:
        peer = parse_address(request.META.get("REMOTE_ADDR", ""))
        # The proxy adds the last address. The client may have written those before it.
        client = parse_address(request.META.pop("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2])
        if peer and any(peer in network for network in settings.TRUSTED_PROXIES):
            request.META["REMOTE_ADDR"] = str(client or peer)
        elif request.META.pop("HTTP_X_FORWARDED_PROTO", "") == "https" and settings.SECURE_SSL_REDIRECT:
            # A redirect to https would come back through the same proxy, for ever.
            advice = f"The proxy at {peer} is not trusted. If it is yours, set INVOICEFLOW_TRUSTED_PROXY.\n"
            return HttpResponse(advice, content_type="text/plain", status=HTTPStatus.BAD_REQUEST)
        return get_response(request)

    return middleware


def protect_response(get_response: Handler) -> Handler:
    def middleware(request: Request) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.setdefault("Cache-Control", "private, no-store")
        return response

    return middleware


def redirect_whole_page(get_response: Handler) -> Handler:
    """Views redirect as usual, and htmx is told to load the page rather than swap it in."""

    def middleware(request: Request) -> HttpResponseBase:
        response = get_response(request)
        if request.htmx and isinstance(response, HttpResponseRedirect):
            return HttpResponseClientRedirect(response.url)
        return response

    return middleware


def use_company(get_response: Handler) -> Handler:
    """Give signed-in requests the company, and show their times in its zone."""

    def middleware(request: Request) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return get_response(request)
        request.company = Company.load()
        with timezone.override(request.company.time_zone):
            return get_response(request)

    return middleware


def require_second_factor(get_response: Handler) -> Handler:
    """Where the company requires one, a person without it can only set it up or sign out."""

    def middleware(request: Request) -> HttpResponseBase:
        if request.user.is_authenticated and mfa.must_set_up(request.user, request.company):
            set_up = reverse("add_second_factor")
            if request.path not in (set_up, reverse("logout")) and not request.path.startswith(
                reverse("login")
            ):
                return redirect(set_up)
        return get_response(request)

    return middleware


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    """A script gets 401 in place of the sign-in page, so that it can keep what has been typed."""

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponse:  # type: ignore[override]
        if "HX-Request" in request.headers:
            return HttpResponse(status=HTTPStatus.UNAUTHORIZED)
        return super().handle_no_permission(request, view_func)
