"""The Celery application, and the start-up of `celery -A invoiceflow worker` and `beat`."""

import logging
import os

from celery import Celery, signals
from django.apps import apps
from django.conf import settings
from django.db import connections
from kombu.transport import TRANSPORT_ALIASES

from invoiceflow import startup

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "invoiceflow.settings")
TRANSPORT_ALIASES["folder"] = "invoiceflow.broker:Transport"

# Celery's Django fix-up would load the URLconf into every worker, and reconnect to the database for
# every task. The signal receivers here and in `worker_signals` replace it.
app = Celery("invoiceflow", include=["reviews.tasks", "reviews.operations.worker_signals"], fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # The web server's threads publish through this app too.


@app.on_configure.connect
def prepare_data_folder(**kwargs: object) -> None:
    """The settings read the secret key from the data folder, so the folder must exist first."""
    if not settings.configured:
        with startup.exit_on_error():
            startup.prepare_data_folder()
            startup.set_up_django()


@signals.import_modules.connect(sender=app)
def set_up_django(**kwargs: object) -> None:
    """A pool process that is spawned, as on macOS, is handed its configuration and skips the step above."""
    if not apps.ready:
        startup.set_up_django()


@signals.celeryd_init.connect
def migrate(**kwargs: object) -> None:
    """Runs before the pool is forked. Celery would only log an exception and carry on, so this exits."""
    with startup.exit_on_error():
        startup.migrate()
        startup.upgrade_old_invoices()
    connections.close_all()  # Pool processes must not share a connection.


@signals.setup_logging.connect
def keep_django_logging(loglevel: int, **kwargs: object) -> None:
    """With a receiver here, Celery adds no handlers. Its own would print the messages of exceptions."""
    logging.getLogger("celery").setLevel(loglevel)
