"""The WSGI application, for any server."""

import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application

from invoiceflow import home

_NEEDLESS_PARAMETER = re.compile(r";(?!\s*boundary=)[^;]*", re.IGNORECASE)

home.keep_new_files_private()
home.prepare()
_django = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """All is read as UTF-8. Django would obey a charset such as `hex`, and crash before any middleware."""
    environ["CONTENT_TYPE"] = _NEEDLESS_PARAMETER.sub("", environ.get("CONTENT_TYPE", ""))
    return _django(environ, start_response)
