"""The app's configuration."""

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from reviews.audit.triggers import install_after_migrate


class ReviewsConfig(AppConfig):
    name = "reviews"
    verbose_name = "InvoiceFlow"

    def ready(self) -> None:
        from reviews.invoices.services import transitions  # noqa: PLC0415 - these need the models.
        from reviews.ledger.services import sync_status  # noqa: PLC0415
        from reviews.notifications.services import webhook_events  # noqa: PLC0415
        from reviews.reporting.derived import table_setup  # noqa: PLC0415

        transitions.state_changed.connect(webhook_events.queue_webhooks)
        transitions.state_changed.connect(sync_status.update_sync_status)
        post_migrate.connect(install_after_migrate, sender=self)
        pre_migrate.connect(table_setup.remove_before_migrate, sender=self)
        post_migrate.connect(table_setup.install_after_migrate, sender=self)
