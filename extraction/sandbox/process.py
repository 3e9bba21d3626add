"""Starts one child process, exchanges messages with it, and makes sure that it ends."""

import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from extraction.errors import ReaderError, TooLargeError
from extraction.limits import Limits
from extraction.sandbox.messages import LENGTH, OUT_OF_MEMORY_STATUS, READY, memory_limit_message

Heartbeat = Callable[[], object]

_HEARTBEAT_SECONDS = 1.0
_START_SECONDS = 60
_CHUNK_BYTES = 1 << 20
_INHERITED = ("HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE", "PYTHONHOME", "TMPDIR")
# Each thread and each malloc arena reserves address space, which is what the memory limit counts.
_FIXED = {"MALLOC_ARENA_MAX": "2", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

# The guard waits on a pipe that closes when we die, however we die, and then kills its process group.
# A thread in the child could not do that while native code holds the GIL, and Linux's parent-death
# signal would fire as soon as the thread that started the child ends.
_GUARD = ("/bin/sh", "-c", "read -r line; kill -s KILL 0")


class ChildProcess:
    """A reader process. It has a process group of its own, so the terminal's Ctrl-C never reaches it."""

    def __init__(self, module: str, limits: Limits, *, warm: bool, niceness: int) -> None:
        self._limits, self._is_ready = limits, False
        self._guard = subprocess.Popen(
            _GUARD,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            process_group=0,
        )
        settings = msgspec.json.encode(limits).decode()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, settings, *(["--warm"] if warm else [])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                env=_child_environment(),
                process_group=self._guard.pid,
            )
        except OSError:
            self._guard.communicate()
            raise
        assert self._process.stdin
        assert self._process.stdout
        self._requests = self._process.stdin.fileno()
        self._replies = self._process.stdout.fileno()
        os.set_blocking(self._requests, False)
        with suppress(OSError):  # If the child has died already, the first exchange says how.
            os.setpriority(os.PRIO_PROCESS, self.pid, os.getpriority(os.PRIO_PROCESS, 0) + niceness)

    @property
    def pid(self) -> int:
        return self._process.pid

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def exchange(self, request: bytes, heartbeat: Heartbeat | None) -> bytes:
        """Sends a framed request and returns the reply's body. After any exception, call `stop`."""
        if not self._is_ready:  # Start-up has its own limit, or one timeout could cause the next.
            self._receive(len(READY), _Deadline("Starting the reader", _START_SECONDS, heartbeat))
            self._is_ready = True
        deadline = _Deadline("Reading", self._limits.seconds, heartbeat)
        self._send(request, deadline)
        (length,) = LENGTH.unpack(self._receive(LENGTH.size, deadline))
        if length > self._limits.memory_bytes:
            raise ReaderError("The reader gave an answer that could not be understood.")
        return self._receive(length, deadline)

    def stop(self) -> None:
        self._process.kill()
        self._guard.kill()
        self.disown()

    def disown(self) -> None:
        """Closes our ends of the pipes. In a forked copy of the parent this leaves the child running."""
        for process in (self._process, self._guard):
            for pipe in (process.stdin, process.stdout):
                if pipe:
                    pipe.close()
            process.wait()  # Returns at once in a fork, whose child it is not.

    def _send(self, request: bytes, deadline: "_Deadline") -> None:
        unsent = memoryview(request)
        while unsent:
            deadline.wait_for(self._requests, selectors.EVENT_WRITE)
            try:
                unsent = unsent[os.write(self._requests, unsent[:_CHUNK_BYTES]) :]
            except BlockingIOError:
                continue
            except BrokenPipeError:
                raise self._exit_error() from None

    def _receive(self, length: int, deadline: "_Deadline") -> bytes:
        received = bytearray()
        while len(received) < length:
            deadline.wait_for(self._replies, selectors.EVENT_READ)
            chunk = os.read(self._replies, min(length - len(received), _CHUNK_BYTES))
            if not chunk:
                raise self._exit_error()
            received += chunk
        return bytes(received)

    def _exit_error(self) -> Exception:
        try:
            status = self._process.wait(timeout=2)
        except subprocess.TimeoutExpired:
            return ReaderError("The reader stopped answering.")
        if status == OUT_OF_MEMORY_STATUS:
            return TooLargeError(memory_limit_message(self._limits))
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return ReaderError(f"The reader stopped unexpectedly ({how}).")


class _Deadline:
    """The deadline of one request, and the heartbeats that are due before it."""

    def __init__(self, task: str, seconds: float, heartbeat: Heartbeat | None) -> None:
        self._task, self._seconds = task, seconds
        self._heartbeat = heartbeat
        self._deadline = time.monotonic() + seconds
        self._next_beat = time.monotonic() + _HEARTBEAT_SECONDS

    def wait_for(self, descriptor: int, event: int) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(descriptor, event)
            while not selector.select(self._tick()):
                pass

    def _tick(self) -> float:
        """Does what is due, and returns the seconds until something is due again."""
        now = time.monotonic()
        if now >= self._deadline:
            raise ReaderError(f"{self._task} took longer than the limit of {self._seconds:g} seconds.")
        if now >= self._next_beat:
            self._next_beat = now + _HEARTBEAT_SECONDS
            if self._heartbeat:
                self._heartbeat()
        return max(0.0, min(self._deadline, self._next_beat) - time.monotonic())


def _child_environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    search_path = [str(Path(entry).absolute()) for entry in sys.path]
    return {**inherited, **_FIXED, "PYTHONPATH": os.pathsep.join(search_path)}
