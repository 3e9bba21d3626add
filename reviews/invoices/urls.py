from django.urls import path

from reviews.invoices.views import actions, files, invoices

urlpatterns = [
    path("invoices/", invoices.invoices, name="invoices"),
    path("invoices/export/", invoices.invoices_csv, name="invoices_csv"),
    path("invoices/<int:pk>/", invoices.invoice, name="invoice"),
    path("invoices/<int:pk>/file/", files.original, name="original"),
    path("invoices/<int:pk>/pages/<int:number>/", files.page_image, name="page_image"),
    path("invoices/<int:pk>/words/", files.words, name="words"),
    path("invoices/<int:pk>/cancel/", actions.cancel, name="cancel"),
    path("invoices/<int:pk>/hold/", actions.hold, name="hold"),
    path("invoices/<int:pk>/release-hold/", actions.release_hold, name="release_hold"),
    path("invoices/<int:pk>/withdraw-approval/", actions.send_back, name="send_back"),
    path("invoices/<int:pk>/reverse-payment/", actions.reverse_payment, name="reverse_payment"),
]
