from django.urls import path

from reviews.coding.views import codes

urlpatterns = [
    path("suppliers/<int:pk>/coding/", codes.edit_usual_coding, name="usual_coding"),
    path("settings/coding/", codes.ledger_codes, name="ledger_codes"),
    path("settings/coding/new/", codes.ledger_code, name="add_ledger_code"),
    path("settings/coding/<int:pk>/", codes.ledger_code, name="ledger_code"),
    path("settings/coding/required/", codes.require_coding, name="require_coding"),
]
