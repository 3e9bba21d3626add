"""A pool of sandboxes for threads that read at the same time."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

from extraction.limits import Limits
from extraction.sandbox.parent import Sandbox

PATIENCE_SECONDS = 3.0  # A sandbox that is busy for longer may be hanging, so nobody waits for it.


class SandboxPool:
    """Always lends the first sandbox that is free, so the others fall idle and return their memory.

    A caller waits while every core has a busy sandbox, since two on one core would only slow each other.
    """

    def __init__(self, limits: Limits, *, idle_seconds: float, niceness: int = 0) -> None:
        self._new_sandbox = partial(Sandbox, limits, idle_seconds=idle_seconds, niceness=niceness)
        self._sandboxes: list[Sandbox] = []
        self._lent: dict[int, float] = {}  # By index: until when a busy sandbox is worth waiting for.
        self._returned = threading.Condition()

    @contextmanager
    def lend(self) -> Iterator[Sandbox]:
        with self._returned:
            self._returned.wait_for(lambda: not self._seconds_to_wait(), self._seconds_to_wait())
            index = next(index for index in count() if index not in self._lent)
            if index == len(self._sandboxes):
                self._sandboxes.append(self._new_sandbox())
            self._lent[index] = time.monotonic() + PATIENCE_SECONDS
        try:
            yield self._sandboxes[index]
        finally:
            with self._returned:
                del self._lent[index]
                self._returned.notify()

    def close(self) -> None:
        for sandbox in self._sandboxes:
            sandbox.close()

    def _seconds_to_wait(self) -> float:
        ends, cores = sorted(self._lent.values()), _cores()
        return max(ends[-cores] - time.monotonic(), 0) if len(ends) >= cores else 0


def _cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
