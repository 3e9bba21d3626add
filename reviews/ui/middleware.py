"""Middleware for pages: proxy headers, security headers, htmx redirects and the current company."""

from collections.abc import Callable
from http import HTTPStatus
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.http import HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone
from django_htmx.http import HttpResponseClientRedirect

from reviews.companies.models import Company
from reviews.ui.access import Request

Handler = Callable[[Request], HttpResponseBase]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def trust_proxy(get_response: Handler) -> Handler:
    """Accept the forwarded scheme and client address only from a configured proxy."""

    def middleware(request: Request) -> HttpResponseBase:
        peer = parse_address(request.META.get("REMOTE_ADDR", ""))
        # The proxy adds the last address. The client may have written the earlier ones.
        client = parse_address(request.META.pop("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2])
        if peer and any(peer in network for network in settings.TRUSTED_PROXIES):
            request.META["REMOTE_ADDR"] = str(client or peer)
        elif request.META.pop("HTTP_X_FORWARDED_PROTO", "") == "https" and settings.SECURE_SSL_REDIRECT:
            # A redirect to https would come back through the same proxy, for ever.
            advice = f"The proxy at {peer} is not trusted. If it is yours, set INVOICEFLOW_TRUSTED_PROXY.\n"
            return HttpResponse(advice, content_type="text/plain", status=HTTPStatus.BAD_REQUEST)
        return get_response(request)

    return middleware


def parse_address(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port, and a dual-stack socket shows IPv4 inside IPv6."""
    text = text.strip()
    bare = text.partition(":")[0] if text.count(":") == 1 else text.removeprefix("[").partition("]")[0]
    try:
        address = ip_address(bare.partition("%")[0])
    except ValueError:
        return None
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


def add_security_headers(get_response: Handler) -> Handler:
    def middleware(request: Request) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.setdefault("Cache-Control", "private, no-store")
        return response

    return middleware


def redirect_whole_page(get_response: Handler) -> Handler:
    """Make htmx load the target of a redirect as a whole page."""

    def middleware(request: Request) -> HttpResponseBase:
        response = get_response(request)
        if request.htmx and isinstance(response, HttpResponseRedirect):
            return HttpResponseClientRedirect(response.url)
        return response

    return middleware


def load_company(get_response: Handler) -> Handler:
    """Set `request.company` for signed-in users, and activate the company's time zone."""

    def middleware(request: Request) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return get_response(request)
        request.company = Company.load()
        with timezone.override(request.company.time_zone):
            return get_response(request)

    return middleware
