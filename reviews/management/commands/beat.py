"""`invoiceflow beat`: run the task scheduler."""

from typing import Any

from django.db import connections

from invoiceflow.celery import app
from reviews.management import base


class Command(base.Command):
    help = "Run Celery beat, which schedules the sweeper, the folder scan, mail and deadlines. Run only one."

    def handle(self, *args: Any, **options: Any) -> None:
        connections.close_all()
        app.Beat(quiet=True).run()
