"""The real `invoiceflow` command, on a data folder of its own.

    def test_something(served):         # web, worker and beat on SQLite and the folder broker
        served.url, served.setup_link
        served.run("ingest", path)
        served.wait_for("needs_review")

Use `installation` for the same folder with nothing running, and `large_installation` for PostgreSQL and
Redis. Either starts `serve` in `with installation.serving():`.
"""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

from tests.support.machine import LOOPBACK, free_port, running, wait_until


class Installation:
    def __init__(self, folder, **environment):
        self.folder, self.home, self.port = folder, folder / "home", free_port()
        self.inbox, self.url = self.home / "inbox", f"http://{LOOPBACK}:{self.port}"
        self.command = [sys.executable, "-m", "invoiceflow"]
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.environment = {**inherited, "INVOICEFLOW_HOME": str(self.home), **environment}
        self._log = folder / "serve.log"

    @property
    def output(self):
        """All that `serve` has printed, on either stream."""
        return self._log.read_text()

    @property
    def setup_link(self):
        return re.search(r"http://\S+/setup/\S+", self.output)[0]

    def run(self, *arguments, check=True, **environment):
        result = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment | environment,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not (check and result.returncode), result.stderr
        return result

    def invoices(self):
        return [json.loads(line) for line in self.run("invoices", "--json").stdout.splitlines()]

    def wait_for(self, *states):
        """The invoices, once there is one in each of these states, in this order."""

        def arrived():
            found = self.invoices()
            return [invoice["state"] for invoice in found] == list(states) and found

        return wait_until(arrived, lambda: f"{states}, with {self.invoices()}\n{self.output}", pause=1)

    def running(self, *arguments, ready=lambda: True, **options):
        """Any command that keeps running. What it prints joins `output`."""
        environment = self.environment | {"PYTHONUNBUFFERED": ""}
        command = [*self.command, *map(str, arguments)]
        return running(command, log=self._log, ready=ready, env=environment, cwd=self.folder, **options)

    def serving(self):
        """Gives the `Server`, and ends it with Ctrl-C."""
        self._log.write_text("")
        return self.running(
            "serve", "--port", self.port, ready=lambda: "Its data is in" in self.output, stop=signal.SIGINT
        )


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


@pytest.fixture
def large_installation(tmp_path, postgresql, redis):
    return Installation(tmp_path, DATABASE_URL=postgresql.create_database(), REDIS_URL=redis.url)


@pytest.fixture
def served(installation):
    with installation.serving():
        yield installation
