"""The error pages for an expired form and a storage failure. Django finds the others by name."""

import logging
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from invoiceflow.storage import StorageError

logger = logging.getLogger(__name__)


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    if "HX-Request" in request.headers:  # Signing in again renews the token, and the page keeps its text.
        return HttpResponse(status=HTTPStatus.UNAUTHORIZED)
    return render(request, "ui/form_expired.html", status=HTTPStatus.FORBIDDEN)


class StorageFaultMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, StorageError):
            return None
        logger.error("File storage is not working: %s", exception.strerror)
        context = {"detail": f"A file could not be read or stored ({exception.strerror})."}
        return render(request, "ui/storage_fault.html", context, status=HTTPStatus.SERVICE_UNAVAILABLE)
