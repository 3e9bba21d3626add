from django.urls import path

from reviews.coding import views

urlpatterns = [
    path("suppliers/<int:pk>/coding/", views.edit_default_coding, name="usual_coding"),
    path("settings/coding/", views.ledger_codes, name="ledger_codes"),
    path("settings/coding/new/", views.ledger_code, name="add_ledger_code"),
    path("settings/coding/<int:pk>/", views.ledger_code, name="ledger_code"),
    path("settings/coding/required/", views.require_coding, name="require_coding"),
]
