"""`invoiceflow worker`: a Celery worker alone."""

import os
from typing import Any

from celery import current_app
from django.core.management.base import CommandParser
from django.db import connections

from invoiceflow.supervisor import stop_with_supervisor
from reviews.management import base


class Command(base.Command):
    help = "Run a Celery worker, which reads and checks invoices and fetches and sends mail."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="processes to run (%(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        connections.close_all()  # The worker forks, and a connection cannot be shared.
        os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
        stop_with_supervisor()
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        current_app.worker_main(["--quiet", "worker", f"--concurrency={options['concurrency']}", *alone])
