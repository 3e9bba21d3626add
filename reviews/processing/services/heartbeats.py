"""Records that a worker or the sweeper is alive."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import Error, connection
from django.utils import timezone

from invoiceflow import __version__
from reviews.processing.models import Heartbeat, Sweeper

BEAT_SECONDS = 10
FORGET_AFTER = timedelta(hours=1)

logger = logging.getLogger(__name__)
_stopping, _connected = threading.Event(), threading.Lock()


def start_heartbeat(*, queues: list[str]) -> None:
    """Runs in its own thread, so that a busy worker still reports."""

    def run() -> None:
        while not _stopping.is_set():
            with _brief_connection():
                if not _stopping.is_set():
                    record_heartbeat(queues=queues)
            _stopping.wait(BEAT_SECONDS)

    threading.Thread(target=run, name="heartbeat", daemon=True).start()


def record_heartbeat(*, queues: list[str]) -> None:
    now = timezone.now()
    values = {"queues": queues, "version": __version__, "seen_at": now}
    Heartbeat.objects.update_or_create(host=socket.gethostname(), pid=os.getpid(), defaults=values)
    Heartbeat.objects.filter(seen_at__lt=now - FORGET_AFTER).delete()


def stop_heartbeat() -> None:
    """Remove the heartbeat, so that a clean shutdown is not shown as a silent worker."""
    _stopping.set()
    with _brief_connection():
        Heartbeat.objects.filter(host=socket.gethostname(), pid=os.getpid()).delete()


def record_sweep() -> None:
    if not Sweeper.objects.update(seen_at=timezone.now()):
        Sweeper.objects.get_or_create(pk=1, defaults={"seen_at": timezone.now()})


@contextmanager
def _brief_connection() -> Iterator[None]:
    with _connected:
        try:
            yield
        except Error as error:
            logger.warning("The worker's heartbeat could not be stored (%s)", type(error).__name__)
        finally:
            connection.close()
