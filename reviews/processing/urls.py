from django.urls import path

from reviews.processing import views

urlpatterns = [
    path("invoices/<int:pk>/retry/", views.retry, name="retry"),
    path("invoices/<int:pk>/unlock/", views.unlock, name="unlock"),
    path("invoices/<int:pk>/reopen/", views.reopen, name="reopen"),
    path("invoices/<int:pk>/close/", views.close, name="close"),
    path("failures/", views.failure_list, name="failures"),
    path("settings/model/", views.model_settings, name="model_settings"),
]
