"""What tests need of the machine: installed programs, free ports, and processes that are sure to end."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

LOOPBACK = "127.0.0.1"


def program(name, *folders):
    """Its path. Without it the test is skipped, except in CI, where nothing may go untested."""
    path = os.pathsep.join([*map(str, folders), os.environ.get("PATH", ""), "/usr/sbin"])
    if found := shutil.which(name, path=path):
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not installed, and CI needs it.")
    pytest.skip(f"{name} is not installed.")


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def wait_until(condition, what, *, seconds=90, pause=0.05):
    """The condition's first true value. `what` completes "Gave up waiting for ..." and may be a function."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Gave up waiting for {what() if callable(what) else what}")
        time.sleep(pause)
    return value


def unprivileged():
    """The account for a server that refuses to run as root."""
    return pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())


@contextmanager
def server_folder():
    """Unlike pytest's own folders, it can be reached by the unprivileged account and has a short path."""
    with tempfile.TemporaryDirectory(prefix="if-", ignore_cleanup_errors=True) as name:
        Path(name).chmod(0o755)
        os.chown(name, unprivileged().pw_uid, -1)
        yield Path(name)


@contextmanager
def running(command, *, log, ready, stop=signal.SIGTERM, **options):
    """A server, from when `ready()` is true until the block ends."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        wait_until(lambda: process.poll() is not None or ready(), lambda: f"{command}:\n{log.read_text()}")
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.send_signal(signal.SIGCONT)
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
