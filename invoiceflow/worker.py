"""A worker process: several Celery workers, each a thread that takes one task at a time from one queue.

So no queue can hold up another, and Django is in memory once. The cores are used all the same, because
documents are parsed in child processes.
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

GRACE_SECONDS = 8  # For the tasks in hand to finish, once the process is told to stop.
COLLECT_AFTER = 20_000  # New objects. With Python's 700, the collector runs several times for each query.

logger = logging.getLogger(__name__)


class OneQueue(bootsteps.StartStopStep):
    """Celery chooses queues for a whole process. This narrows them for one of its workers."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def __init__(self, consumer: Any, *, queue: str, **options: Any) -> None:
        super().__init__(consumer, **options)
        self.queue = queue

    def start(self, consumer: Any) -> None:
        tasks = consumer.task_consumer
        tasks.queues = [queue for queue in tasks.queues if queue.name == self.queue]


class Shift:
    """Knows which tasks are in hand, and by when each must end."""

    def __init__(self) -> None:
        self._deadlines: dict[str, float] = {}
        self._changed = threading.Condition()
        self._is_over = False

    def begin_task(self, task_id: str, task: Any, **kwargs: object) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._is_over)  # The sweeper gives it to another process.
            self._deadlines[task_id] = time.monotonic() + (task.time_limit or app.conf.task_time_limit)

    def end_task(self, task_id: str, **kwargs: object) -> None:
        with self._changed:
            self._deadlines.pop(task_id, None)
            self._changed.notify_all()

    def enforce_time_limit(self) -> None:
        """A thread cannot be killed, so an overrun ends the process, with every thread's stack in the log.

        faulthandler's timer needs no GIL, so it also fires when native code never lets go of that.
        """
        now = time.monotonic()
        with self._changed:
            deadline = min([now + app.conf.task_time_limit, *self._deadlines.values()])
        faulthandler.dump_traceback_later(max(deadline - now, 0.001), exit=True)

    def end(self) -> None:
        with self._changed:
            self._is_over = True
            self._changed.wait_for(lambda: not self._deadlines, GRACE_SECONDS)


def work(threads: Mapping[str, int], *, with_beat: bool) -> NoReturn:
    """Run so many workers on each queue, until Ctrl-C or SIGTERM."""
    shift, stopping = Shift(), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    signals.task_prerun.connect(shift.begin_task)
    signals.task_postrun.connect(shift.end_task)
    app.steps["consumer"].add(OneQueue)
    app.amqp.queues.select(list(threads))
    workers = [_worker(queue, index + 1) for queue, count in threads.items() for index in range(count)]
    parts = {worker.hostname: worker.start for worker in workers}
    if with_beat:
        parts["beat"] = run_beat
    running = [threading.Thread(target=start, name=name, daemon=True) for name, start in parts.items()]
    gc.freeze()  # All that is loaded by now stays, so the collector need never go through it again.
    gc.set_threshold(COLLECT_AFTER)
    for thread in running:
        thread.start()
    signals.worker_ready.send(sender=workers[0])  # As Celery's own command does, once for the process.
    ended: list[str] = []
    while not (ended or stopping.wait(1)):
        shift.enforce_time_limit()
        ended = [thread.name for thread in running if not thread.is_alive()]
    if ended:
        logger.error("%s ended, so this worker stops", ", ".join(ended))
    faulthandler.dump_traceback_later(2 * GRACE_SECONDS, exit=True)
    signals.worker_shutting_down.send(sender=workers[0])
    shift.end()
    signals.worker_shutdown.send(sender=workers[0])
    os._exit(1 if ended else 0)  # The threads may be waiting for a broker that does not answer.


def run_beat() -> None:
    Service(app, scheduler_cls=app.conf.beat_scheduler).start()


def _worker(queue: str, number: int) -> Any:
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    name = f"{queue}-{number}.{os.getpid()}@{socket.gethostname()}"
    return WorkController(
        app=app, hostname=name, queue=queue, pool_cls="solo", concurrency=1, use_eventloop=False, **alone
    )
