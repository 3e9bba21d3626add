from django.urls import path

from reviews.operations.views import monitoring

urlpatterns = [
    path("healthz", monitoring.health, name="health"),
    path("metrics", monitoring.metrics, name="metrics"),
    path("status/", monitoring.status, name="status"),
]
