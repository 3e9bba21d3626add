"""The root of the URL map."""

from django.urls import include, path

urlpatterns = [path("", include("reviews.web.urls"))]
