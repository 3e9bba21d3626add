"""`invoiceflow beat`: the clock alone."""

from typing import Any

from celery import current_app
from django.db import connections

from invoiceflow.supervisor import stop_with_supervisor
from reviews.management import base


class Command(base.Command):
    help = "Run Celery beat, which starts the sweeper, the folder scan and the deadlines. Run only one."

    def handle(self, *args: Any, **options: Any) -> None:
        connections.close_all()
        stop_with_supervisor()
        current_app.start(["--quiet", "beat"])
