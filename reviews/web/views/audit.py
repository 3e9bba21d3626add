"""The audit pages."""

from django.urls import URLPattern, path

from reviews.web.views.home import home

urlpatterns: list[URLPattern] = [path("", home, name="audit")]
