from django.urls import path

from reviews.reporting.views import dashboard, home, thresholds

urlpatterns = [
    path("", home.home, name="home"),
    path("dashboard/", dashboard.dashboard, name="dashboard"),
    path("dashboard/stays/", dashboard.time_in_status, name="stays"),
    path("settings/reading/", thresholds.thresholds, name="thresholds"),
    path("settings/reading/invoices/", thresholds.affected_invoices, name="moved_invoices"),
]
