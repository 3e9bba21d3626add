"""`invoiceflow worker`: run the threaded worker."""

from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db import connections

from invoiceflow.supervisor import stop_with_supervisor
from invoiceflow.worker import run_workers
from reviews.management import base

MAX_THREADS = 32


class Command(base.Command):
    help = "Run a Celery worker, which reads and checks invoices and fetches and sends mail."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queues", default=",".join(settings.QUEUES), help="the queues to work on (%(default)s)"
        )
        parser.add_argument(
            "--concurrency", type=int, metavar="N", help="tasks at a time from each queue (2, and 1 for ocr)"
        )
        parser.add_argument("--beat", action="store_true", help="also run beat")

    def handle(self, *args: Any, queues: str, concurrency: int | None, beat: bool, **options: Any) -> None:
        names = [name.strip() for name in queues.split(",")]
        if unknown := [name for name in names if name not in settings.QUEUES]:
            raise CommandError(f"There is no queue {unknown[0]!r}. Choose from {', '.join(settings.QUEUES)}.")
        if concurrency is not None and not 1 <= concurrency <= MAX_THREADS:
            raise CommandError(f"The concurrency must be between 1 and {MAX_THREADS}.")
        connections.close_all()  # Each thread opens its own.
        stop_with_supervisor()
        run_workers({name: concurrency or settings.QUEUES[name] for name in names}, with_beat=beat)
