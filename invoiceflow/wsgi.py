"""The WSGI application, for any server."""

import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application

from invoiceflow import startup

_PARAMETER_OTHER_THAN_BOUNDARY = re.compile(r";(?!\s*boundary=)[^;]*", re.IGNORECASE)

startup.prepare_data_folder()
_django_application = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Read every request as UTF-8. Django would obey a charset such as `hex`, and crash on it."""
    environ["CONTENT_TYPE"] = _PARAMETER_OTHER_THAN_BOUNDARY.sub("", environ.get("CONTENT_TYPE", ""))
    return _django_application(environ, start_response)
