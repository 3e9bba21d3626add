"""The app's configuration."""

from django.apps import AppConfig
from django.db.models.signals import post_migrate

from reviews.triggers import install_after_migrate


class ReviewsConfig(AppConfig):
    name = "reviews"
    verbose_name = "InvoiceFlow"

    def ready(self) -> None:
        post_migrate.connect(install_after_migrate, sender=self)
