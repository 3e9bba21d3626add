from django.urls import path

from reviews.intake.models import Mail
from reviews.invoices.models import Invoice
from reviews.notifications.views import notices, outgoing_mail, supplier_emails, webhooks

urlpatterns = [
    path("notices/", notices.notices, name="notices"),
    path(
        "invoices/<int:pk>/write/",
        supplier_emails.email_supplier,
        {"model": Invoice},
        name="write_to_supplier",
    ),
    path(
        "payments/runs/<int:pk>/transfers/<int:line>/advice/",
        supplier_emails.remittance_advice,
        name="remittance_advice",
    ),
    path("mail/<int:pk>/write/", supplier_emails.email_supplier, {"model": Mail}, name="answer_mail"),
    path("settings/outgoing-mail/", outgoing_mail.outgoing_mail, name="outgoing_mail"),
    path("settings/outgoing-mail/test/", outgoing_mail.send_test, name="send_test_mail"),
    path("settings/outgoing-mail/<int:pk>/send-again/", outgoing_mail.send_again, name="send_again"),
    path("settings/webhooks/", webhooks.webhook_list, name="webhooks"),
    path("settings/webhooks/new/", webhooks.add, name="add_webhook"),
    path("settings/webhooks/<int:pk>/", webhooks.webhook_detail, name="webhook"),
    path("settings/webhooks/<int:pk>/edit/", webhooks.edit, name="edit_webhook"),
    path("settings/webhooks/<int:pk>/secret/", webhooks.rotate, name="rotate_webhook_secret"),
    path("settings/webhooks/<int:pk>/pause/", webhooks.pause, {"is_paused": True}, name="pause_webhook"),
    path("settings/webhooks/<int:pk>/resume/", webhooks.pause, {"is_paused": False}, name="resume_webhook"),
    path("settings/webhooks/<int:pk>/test/", webhooks.send_test, name="test_webhook"),
    path("settings/webhooks/<int:pk>/send-again/", webhooks.send_again, name="send_failed_webhooks"),
    path(
        "settings/webhooks/<int:pk>/send-again/<int:delivery_id>/",
        webhooks.send_again,
        name="send_webhook_again",
    ),
    path("settings/webhooks/<int:pk>/remove/", webhooks.remove, name="remove_webhook"),
]
