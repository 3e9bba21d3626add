"""The page for a form whose token is no longer valid. Django finds the other error pages by name."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    if "HX-Request" in request.headers:  # Signing in again renews the token, and the page keeps its text.
        return HttpResponse(status=HTTPStatus.UNAUTHORIZED)
    return render(request, "form_expired.html", status=HTTPStatus.FORBIDDEN)
