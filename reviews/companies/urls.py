from django.urls import path

from reviews.companies import views

urlpatterns = [
    path("settings/", views.company_settings, name="settings"),
    path("settings/deadlines/", views.workflow_settings, name="workflow_settings"),
    path("settings/controls/", views.control_settings, name="controls"),
]
