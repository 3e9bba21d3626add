from django.urls import path

from reviews.checks import views

urlpatterns = [
    path("invoices/<int:pk>/compare/", views.compare_with_original, name="compare_with_original"),
    path("invoices/<int:pk>/compare/<int:other>/", views.compare_invoices, name="compare"),
    path(
        "invoices/<int:pk>/compare/paid/<int:other>/",
        views.compare_invoices,
        {"imported": True},
        name="compare_paid",
    ),
]
