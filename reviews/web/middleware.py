"""What every request and response goes through."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone
from django_htmx.http import HttpResponseClientRedirect

from reviews.models import Company
from reviews.web.access import Request

Handler = Callable[[Request], HttpResponseBase]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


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


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    """A script gets 401 in place of the sign-in page, so that it can keep what has been typed."""

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponse:  # type: ignore[override]
        if "HX-Request" in request.headers:
            return HttpResponse(status=HTTPStatus.UNAUTHORIZED)
        return super().handle_no_permission(request, view_func)
