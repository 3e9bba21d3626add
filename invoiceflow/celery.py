"""The Celery application."""

import os

from celery import Celery, signals
from kombu.transport import TRANSPORT_ALIASES

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "invoiceflow.settings")
TRANSPORT_ALIASES["folder"] = "invoiceflow.broker:Transport"

app = Celery("invoiceflow", include=["reviews.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # Threads of the web server publish through it too.


@signals.setup_logging.connect
def keep_django_logging(**kwargs: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
