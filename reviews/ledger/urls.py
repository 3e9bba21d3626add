from django.urls import path

from reviews.ledger.views import ledger, month_end

urlpatterns = [
    path("ledger/", ledger.new_export, name="ledger"),
    path("ledger/exports/", ledger.ledger_exports, name="ledger_exports"),
    path("ledger/exports/<int:pk>/", ledger.ledger_export, name="ledger_export"),
    path("ledger/exports/<int:pk>/file/", ledger.ledger_file, name="ledger_file"),
    path("ledger/exports/<int:pk>/release/", ledger.release_export, name="release_ledger_export"),
    path("ledger/entries/<int:pk>/release/", ledger.release_entry, name="release_ledger_entry"),
    path("ledger/entries/<int:pk>/correct/", ledger.confirm_correction, name="correct_ledger_entry"),
    path("ledger/by-hand/", ledger.entered_by_hand, name="entered_by_hand"),
    path("ledger/by-hand/<int:round_id>/", ledger.enter_by_hand, name="enter_in_ledger"),
    path("ledger/month-end/", month_end.month_end, name="month_end"),
    path("ledger/month-end/csv/", month_end.month_end_file, {"extension": "csv"}, name="month_end_csv"),
    path("ledger/month-end/xlsx/", month_end.month_end_file, {"extension": "xlsx"}, name="month_end_xlsx"),
]
