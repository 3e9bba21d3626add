"""Role checks for views. Every view declares its roles, and the services check again."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django_htmx.middleware import HtmxDetails

from reviews.accounts.models import Role, User
from reviews.companies.models import Company

View = Callable[..., HttpResponseBase]
EVERYONE = tuple(Role)


class Request(HttpRequest):
    """The request of a signed-in user, with what the middleware has added."""

    user: User
    company: Company
    htmx: HtmxDetails


def allow(*roles: Role, readers: tuple[Role, ...] = ()) -> Callable[[View], View]:
    """Restrict a view to `roles`. The roles in `readers` get read-only access."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, *args: Any, **kwargs: Any) -> HttpResponseBase:
            is_read = request.method in ("GET", "HEAD")
            if not request.user.holds(*roles, *(readers if is_read else ())):
                raise PermissionDenied(f"This needs the {' or '.join(roles)} role.")
            return view(request, *args, **kwargs)

        return guarded

    return decorate


for_admins = allow(Role.ADMIN, readers=(Role.AUDITOR,))
