"""Start a session, and find a request's client address."""

from datetime import timedelta
from ipaddress import IPv6Address, ip_network

from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest
from django.utils import timezone

from reviews.accounts.models import User
from reviews.accounts.services import lockouts
from reviews.ui.middleware import parse_address


def start_session(request: HttpRequest, user: User) -> None:
    """The session ends at a fixed time, however much it is used."""
    login(request, user)
    request.session.set_expiry(timezone.now() + timedelta(seconds=settings.SESSION_COOKIE_AGE))
    lockouts.clear_failures(user)


def client_address(request: HttpRequest) -> str:
    """The key that attempts are counted by. IPv6 is grouped by /64, since one client has a whole /64."""
    address = parse_address(request.META.get("REMOTE_ADDR", ""))
    if isinstance(address, IPv6Address) and not address.is_loopback:
        return str(ip_network((address, 64), strict=False))
    return str(address or "unknown")
