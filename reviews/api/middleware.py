"""Route API requests past the session and page middleware."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.utils.module_loading import import_string

from reviews.api import PREFIX

Handler = Callable[[HttpRequest], HttpResponseBase]


def serve_api(get_response: Handler) -> Handler:
    """The API stays out of the URL map, which workers load to write links, and is imported on first use."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not f"{request.path_info}/".startswith(PREFIX):
            return get_response(request)
        serve: Handler = import_string("reviews.api.urls.serve_request")
        return serve(request)

    return middleware
