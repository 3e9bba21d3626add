"""Keeps the worker and beat running beside the web server, and stops them with it."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

GRACE_SECONDS = 10
logger = logging.getLogger(__name__)


def supervise(commands: Sequence[Sequence[str]], environment: dict[str, str]) -> None:
    """Run each `invoiceflow` command, restarting any that ends, until Ctrl-C or SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    children = [_start(command, environment) for command in commands]
    try:
        while not stopping.wait(2):
            for index, child in enumerate(children):
                if child.poll() is not None:
                    logger.error("%s ended with code %s; restarting it", commands[index][0], child.returncode)
                    _kill(child)
                    children[index] = _start(commands[index], environment)
    finally:
        _stop(children)


def stop_with_supervisor() -> None:
    """In a child: shut down when the supervisor is gone, even if it was killed outright."""
    if not os.environ.get("INVOICEFLOW_SUPERVISED"):
        return

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)  # Returns when the supervisor's end of the pipe closes.
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def _start(command: Sequence[str], environment: dict[str, str]) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "invoiceflow", *command],
        env={**os.environ, **environment, "INVOICEFLOW_SUPERVISED": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,  # Celery's banners; logs go to standard error.
        start_new_session=True,  # Ctrl-C reaches only the supervisor, which stops children in good order.
    )


def _stop(children: Sequence["subprocess.Popen[bytes]"]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(0, deadline - time.monotonic()))
        _kill(child)


def _kill(child: "subprocess.Popen[bytes]") -> None:
    """End whatever is left of a child and its own children. The sweeper resumes their work."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.communicate()
