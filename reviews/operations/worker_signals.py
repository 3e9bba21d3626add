"""What a Celery worker does as it starts and stops, with either the prefork pool or threads."""

import os
import signal
from typing import Any

import billiard
from celery import current_app, signals
from django.db import close_old_connections

from reviews.invoices.services import documents, leases
from reviews.processing.services import heartbeats

STOP_SIGNAL = signal.SIGUSR2  # Celery uses SIGUSR1 for soft time limits.


@signals.worker_ready.connect
def start_heartbeat(**kwargs: object) -> None:
    heartbeats.start_heartbeat(queues=_consumed_queues())


@signals.worker_shutdown.connect
def stop_heartbeat(**kwargs: object) -> None:
    heartbeats.stop_heartbeat()


@signals.worker_process_init.connect
def warm_up_reader(**kwargs: object) -> None:
    if "reading" in _consumed_queues():
        with documents.text_readers.lend() as reader:
            reader.start()


@signals.task_prerun.connect
def close_stale_connections(**kwargs: object) -> None:
    close_old_connections()


@signals.worker_process_init.connect
@signals.beat_embedded_init.connect
def listen_for_stop_signal(**kwargs: object) -> None:
    signal.signal(STOP_SIGNAL, lambda *_: leases.stopping.set())


@signals.worker_shutting_down.connect
def release_leases(**kwargs: object) -> None:
    """Celery tells only the main process, and would wait for a long reading to finish."""
    leases.stopping.set()
    for process in billiard.active_children():
        if process.pid:
            os.kill(process.pid, STOP_SIGNAL)


def _consumed_queues() -> list[str]:
    queues: Any = current_app.amqp.queues
    return sorted(queues.consume_from)
