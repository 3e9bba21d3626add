"""Keeps the worker running beside the web server, and stops it with the server."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

GRACE_SECONDS = 10  # Longer than the worker gives its tasks.
logger = logging.getLogger(__name__)


def supervise(command: Sequence[str], environment: dict[str, str]) -> None:
    """Run an `invoiceflow` command, restarting it whenever it ends, until Ctrl-C or SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    child = _start_child(command, environment)
    try:
        while not stopping.wait(2):
            if child.poll() is not None:
                logger.error("%s ended with code %s; restarting it", command[0], child.returncode)
                _stop_child(child)
                child = _start_child(command, environment)
    finally:
        _stop_child(child)


def is_supervised() -> bool:
    return bool(os.environ.get("INVOICEFLOW_SUPERVISED"))


def stop_with_supervisor() -> None:
    """In the child: shut down when the supervisor is gone, even if it was killed outright."""

    def wait_for_supervisor() -> None:
        os.read(sys.stdin.fileno(), 1)  # Returns when the supervisor's end of the pipe closes.
        os.kill(os.getpid(), signal.SIGTERM)

    if is_supervised():
        threading.Thread(target=wait_for_supervisor, daemon=True).start()


def _start_child(command: Sequence[str], environment: dict[str, str]) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "invoiceflow", *command],
        # Otherwise glibc keeps a heap for each thread, and each stays as large as it ever was.
        env={"MALLOC_ARENA_MAX": "2", **os.environ, **environment, "INVOICEFLOW_SUPERVISED": "1"},
        stdin=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C reaches only the supervisor, which then stops the child cleanly.
    )


def _stop_child(child: "subprocess.Popen[bytes]") -> None:
    """If the child has to be killed, the sweeper resumes its work."""
    child.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.wait(GRACE_SECONDS)
    child.kill()
    child.communicate()
