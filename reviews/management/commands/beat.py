"""`invoiceflow beat`: the clock alone."""

import signal
from typing import Any

from django.db import connections

from invoiceflow.worker import run_beat
from reviews.management import base


class Command(base.Command):
    help = "Run Celery beat, which starts the sweeper, the folder scan, mail and deadlines. Run only one."

    def handle(self, *args: Any, **options: Any) -> None:
        connections.close_all()
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Beat takes Ctrl-C as the sign to stop.
        run_beat()
