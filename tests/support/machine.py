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
def running(command, **options):
    """A `Server`, from when it is ready until the block ends."""
    server = Server(command, **options)
    try:
        server.start()
        yield server
    finally:
        server.stop()


class Server:
    """A process that can be stopped, killed and started again."""

    def __init__(self, command, *, log, ready, stop=signal.SIGTERM, **options):
        self.command, self.log, self.process = command, log, None
        self._ready, self._stop, self._options = ready, stop, options

    @property
    def pid(self):
        return self.process.pid

    def start(self):
        with self.log.open("ab") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.process = subprocess.Popen(self.command, start_new_session=True, **streams, **self._options)
        wait_until(
            lambda: self.process.poll() is not None or self._ready(),
            lambda: f"{self.command}:\n{self.log.read_text()}",
        )
        assert self.process.poll() is None, self.log.read_text()

    def stop(self, how=None):
        """Returns its exit status."""
        if self.process is None:
            return None
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(how or self._stop)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        return self.kill() if self.process.poll() is None else self.process.returncode

    def kill(self):
        """`kill -9`, for it and all its descendants."""
        for pid in [self.pid, *family(self.pid)]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return self.process.wait()


def family(parent):
    """The command line of each living descendant, by its process id. It needs Linux's /proc."""
    found = {}
    with suppress(OSError):
        for children in list(Path(f"/proc/{parent}/task").glob("*/children")):
            with suppress(OSError):
                for pid in map(int, children.read_text().split()):
                    found |= {pid: command_line(pid), **family(pid)}
    return found


def command_line(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")
    return ""
