"""The Celery application."""

import os

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "invoiceflow.settings")
TRANSPORT_ALIASES["folder"] = "invoiceflow.broker:Transport"

# Celery's fix-up for Django would load the URL map into every worker, and reconnect to the database for
# every task. `cli` sets Django up instead, and `worker` drops the connections that are old or broken.
app = Celery("invoiceflow", include=["reviews.tasks"], fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # Threads of the web server publish through it too.
