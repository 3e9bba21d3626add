"""The API's URL configuration, and the function that serves a request from it."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.urls import path, re_path, resolve
from django.views.decorators.http import require_safe

from reviews.api import PREFIX, errors, reference, root
from reviews.api.problems import ApiError, Problem


@require_safe
def index(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"docs": f"{PREFIX}docs", "openapi": f"{PREFIX}openapi.json"})


@require_safe
def openapi(request: HttpRequest) -> JsonResponse:
    return JsonResponse(root.openapi_document())


@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    return HttpResponse(
        render_to_string("api/reference.html", reference.page_context(root.openapi_document()))
    )


urlpatterns = [
    re_path(r"^api/v1/?$", index),
    re_path(r"^api/v1/docs/?$", docs),
    path("api/v1/openapi.json", openapi),
    path("api/v1/", root.api.urls),
]


def serve_request(request: HttpRequest) -> HttpResponseBase:
    response: HttpResponseBase
    try:
        request.get_host()  # Refuses a host that is not allowed.
        request.resolver_match = match = resolve(request.path_info, urlconf=__name__)
        response = match.func(request, **match.kwargs)
    except Exception as error:  # noqa: BLE001 - unexpected errors are logged and answered with 500.
        response = errors.to_api_error(error).response()
    if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        response = ApiError(Problem.METHOD_NOT_ALLOWED, headers={"Allow": response["Allow"]}).response()
    if isinstance(response, HttpResponse):
        response["Content-Length"] = len(response.content)
    return response
