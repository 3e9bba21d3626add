"""Sandboxes for threads that read at the same time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

from extraction.limits import Limits
from extraction.sandbox.parent import Sandbox


class SandboxPool:
    """Always lends the first sandbox that is free, so the others fall idle and return their memory."""

    def __init__(self, limits: Limits, *, idle_seconds: float, niceness: int = 0) -> None:
        self._new_sandbox = partial(Sandbox, limits, idle_seconds=idle_seconds, niceness=niceness)
        self._sandboxes: list[Sandbox] = []
        self._lent: set[int] = set()
        self._lock = threading.Lock()

    @contextmanager
    def lend(self) -> Iterator[Sandbox]:
        with self._lock:
            index = next(index for index in count() if index not in self._lent)
            if index == len(self._sandboxes):
                self._sandboxes.append(self._new_sandbox())
            self._lent.add(index)
        try:
            yield self._sandboxes[index]
        finally:
            with self._lock:
                self._lent.remove(index)

    def close(self) -> None:
        for sandbox in self._sandboxes:
            sandbox.close()
