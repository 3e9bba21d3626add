from django.urls import path

from reviews.audit import views

urlpatterns = [
    path("audit/", views.audit_trail, name="audit"),
    path("audit/evidence/", views.period_evidence, name="evidence"),
    path("audit/evidence/<int:pk>/", views.invoice_evidence, name="invoice_evidence"),
    path("audit/head/", views.export_checkpoint, name="audit_checkpoint"),
]
