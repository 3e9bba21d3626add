"""The threaded worker behind `invoiceflow serve`. With Redis, use `celery -A invoiceflow worker` instead.

Each thread is a Celery worker on one queue, so no queue holds up another and Django is in memory once.
Documents are parsed in child processes, so all cores are still used. This module relies on Celery's
internals, which is why pyproject.toml caps Celery's version.
"""

import faulthandler
import gc
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Mapping
from typing import Any, NoReturn

from celery import bootsteps, signals
from celery.beat import Service
from celery.worker import WorkController

from invoiceflow.celery import app

GRACE_SECONDS = 8  # For running tasks to finish, once the process is told to stop.
GC_THRESHOLD = 20_000  # With Python's 700, the garbage collector runs several times for each query.

logger = logging.getLogger(__name__)


class SingleQueueStep(bootsteps.StartStopStep):
    """Celery selects queues for a whole process. This step limits one worker thread to one of them."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def __init__(self, consumer: Any, *, queue: str, **options: Any) -> None:
        super().__init__(consumer, **options)
        self.queue = queue

    def start(self, consumer: Any) -> None:
        tasks = consumer.task_consumer
        tasks.queues = [queue for queue in tasks.queues if queue.name == self.queue]


class RunningTasks:
    """The tasks that are running in this process, with their deadlines."""

    def __init__(self) -> None:
        self._deadlines: dict[str, float] = {}
        self._changed = threading.Condition()
        self._is_stopping = False

    def add(self, task_id: str, task: Any, **kwargs: object) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._is_stopping)  # The sweeper will queue the task again.
            self._deadlines[task_id] = time.monotonic() + (task.time_limit or app.conf.task_time_limit)

    def remove(self, task_id: str, **kwargs: object) -> None:
        with self._changed:
            self._deadlines.pop(task_id, None)
            self._changed.notify_all()

    def enforce_time_limit(self) -> None:
        """A thread cannot be killed, so an overrun ends the process, with every thread's stack in the log.

        faulthandler's timer needs no GIL, so it also fires when native code never releases the GIL.
        """
        now = time.monotonic()
        with self._changed:
            deadline = min([now + app.conf.task_time_limit, *self._deadlines.values()])
        faulthandler.dump_traceback_later(max(deadline - now, 0.001), exit=True)

    def drain(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.wait_for(lambda: not self._deadlines, GRACE_SECONDS)


def run_workers(threads: Mapping[str, int], *, with_beat: bool) -> NoReturn:
    """Run the given number of worker threads for each queue, until Ctrl-C or SIGTERM."""
    tasks, stopping = RunningTasks(), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    signals.task_prerun.connect(tasks.add)
    signals.task_postrun.connect(tasks.remove)
    app.steps["consumer"].add(SingleQueueStep)
    app.amqp.queues.select(list(threads))
    workers = [_create_worker(queue, index + 1) for queue, count in threads.items() for index in range(count)]
    targets = {worker.hostname: worker.start for worker in workers}
    if with_beat:
        targets["beat"] = Service(app, scheduler_cls=app.conf.beat_scheduler).start
    running = [threading.Thread(target=start, name=name, daemon=True) for name, start in targets.items()]
    gc.freeze()  # Everything loaded so far stays, so the garbage collector can skip it.
    gc.set_threshold(GC_THRESHOLD)
    for thread in running:
        thread.start()
    signals.worker_ready.send(sender=workers[0])  # As Celery's own command does, once for the process.
    ended: list[str] = []
    while not (ended or stopping.wait(1)):
        tasks.enforce_time_limit()
        ended = [thread.name for thread in running if not thread.is_alive()]
    if ended:
        logger.error("%s ended, so this worker stops", ", ".join(ended))
    faulthandler.dump_traceback_later(2 * GRACE_SECONDS, exit=True)
    signals.worker_shutting_down.send(sender=workers[0])
    tasks.drain()
    signals.worker_shutdown.send(sender=workers[0])
    os._exit(1 if ended else 0)  # The threads may be waiting for a broker that does not answer.


def _create_worker(queue: str, number: int) -> Any:
    options = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    name = f"{queue}-{number}.{os.getpid()}@{socket.gethostname()}"
    return WorkController(
        app=app, hostname=name, queue=queue, pool_cls="solo", concurrency=1, use_eventloop=False, **options
    )
