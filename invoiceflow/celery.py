"""The Celery application."""

import os

import django
from celery import Celery, signals
from django.apps import apps
from django.db import close_old_connections
from kombu.transport import TRANSPORT_ALIASES

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "invoiceflow.settings")
TRANSPORT_ALIASES["folder"] = "invoiceflow.broker:Transport"

# Celery's fix-up for Django would load the URL map into every worker, and reconnect to the database for
# every task. The two receivers below do all of it that is needed.
app = Celery("invoiceflow", include=["reviews.tasks"], fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # Threads of the web server publish through it too.


@signals.import_modules.connect(sender=app)
def set_up_django(**kwargs: object) -> None:
    """For Celery's own command. Ours has done it already."""
    if not apps.ready:
        django.setup()


@signals.task_prerun.connect
def drop_stale_connections(**kwargs: object) -> None:
    close_old_connections()
