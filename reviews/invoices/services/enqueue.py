"""Queues jobs and wakes workers. A message is only a hint: the sweeper makes up for lost ones."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from celery import current_app
from django.db import transaction

from reviews.processing.models import Job, Stage

BROKER_PAUSE_SECONDS = 5

logger = logging.getLogger(__name__)
_paused_until = ContextVar("broker_paused_until", default=0.0)


def queue_job(invoice_id: int, stage: Stage) -> None:
    """Create the invoice's job, and wake a worker for it."""
    Job.objects.create(invoice_id=invoice_id, stage=stage)
    wake_worker(stage, invoice_id)


def wake_worker(task: str, row_id: int) -> None:
    """Queue one of `reviews.tasks` once the current transaction has committed."""
    transaction.on_commit(partial(_publish, task, row_id))


def queue_length(task: str) -> int:
    """How many messages wait in the queue that the task goes to."""
    queue = current_app.amqp.router.route({}, f"reviews.tasks.{task}")["queue"]
    try:
        with current_app.connection_for_read() as broker:
            channel: Any = broker.default_channel
            return int(channel.queue_declare(queue.name).message_count)
    except Exception:  # noqa: BLE001 - publishing hits the same error, and logs it.
        return 0


@contextmanager
def without_waking_workers() -> Iterator[None]:
    """For a caller that is about to do the work itself."""
    token = _paused_until.set(float("inf"))
    try:
        yield
    finally:
        _paused_until.reset(token)


def _publish(task: str, row_id: int) -> None:
    if time.monotonic() < _paused_until.get():
        return
    try:
        current_app.send_task(f"reviews.tasks.{task}", args=[row_id], ignore_result=True)
    except Exception as error:  # noqa: BLE001 - the row is committed, so no broker fault may fail the caller.
        # Otherwise a batch would wait for a frozen broker once for each of its rows.
        _paused_until.set(time.monotonic() + BROKER_PAUSE_SECONDS)
        logger.warning("The broker is unreachable (%s); the sweeper will catch up", type(error).__name__)
