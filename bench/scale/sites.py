"""The two installations: their database, their building and their web servers."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django.db.models  # noqa: F401 - the test support's imports from Django need it first.
import httpx
import psycopg

from tests.support.databases import Cluster, initdb
from tests.support.installation import Installation
from tests.support.machine import LOOPBACK, free_port, is_listening, running, unprivileged

ROOT = Path(__file__).parents[2]


class Site(Installation):
    """Built on first use. It is never the installation that the environment names."""

    def __init__(self, folder: Path, size: int, cluster: Cluster | None) -> None:
        database = _database(cluster, f"scale_{size}") if cluster else ""
        folder /= f"{'postgresql' if cluster else 'sqlite'}-{size}"
        folder.mkdir(exist_ok=True)
        unset = dict.fromkeys(("REDIS_URL", "INVOICEFLOW_URL", "INVOICEFLOW_INBOX"), "")
        super().__init__(folder, DATABASE_URL=database, **unset)
        began = time.monotonic()
        self.size, self.facts = size, json.loads(self._inside(size))
        counts = ", ".join(f"{count:,} {state}" for state, count in self.facts["states"].items())
        print(f"{size:,} invoices ({counts}) and {self.facts['events']:,} events", end=", ")
        print(f"ready in {time.monotonic() - began:.0f} s")

    def _inside(self, size: int) -> bytes:
        environment = self.environment | {"DJANGO_SETTINGS_MODULE": "invoiceflow.settings"}
        command = [sys.executable, "-m", "bench.scale.inside", str(size)]
        return subprocess.check_output(command, env=environment, cwd=ROOT)

    @contextmanager
    def web(self) -> Iterator[subprocess.Popen[bytes]]:
        self._log.write_text("")
        command = [*self.command, "web", "--port", str(self.port)]
        options = {"env": self.environment, "cwd": self.folder}
        with running(command, log=self._log, ready=lambda: is_listening(self.port), **options) as process:
            yield process

    def client(self, session: str = "") -> httpx.Client:
        cookies = {"sessionid": session or self.facts["session"]}
        headers = {"Authorization": f"Bearer {self.facts['token']}"}  # Only the API looks at it.
        return httpx.Client(
            base_url=self.url,
            cookies=cookies,
            headers=headers,
            follow_redirects=True,
            timeout=120,
            trust_env=False,
        )


@contextmanager
def postgresql(folder: Path) -> Iterator[Cluster]:
    """A cluster with the default settings, which lasts as long as the folder."""
    data, cluster, owner = folder / "cluster", Cluster(free_port()), unprivileged().pw_uid
    if not data.exists():
        folder.chmod(0o755)
        data.mkdir()
        os.chown(data, owner, -1)
        create = [initdb(), "--auth=trust", "--username=invoiceflow", "--encoding=UTF8", "--locale=C", data]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, user=owner, cwd=folder)
    serve = [initdb().with_name("postgres"), "-D", data, "-k", "", "-h", LOOPBACK, f"-p{cluster.port}"]
    log = folder / "cluster.log"
    with running(serve, log=log, ready=cluster.is_ready, stop=signal.SIGINT, user=owner, cwd=folder):
        yield cluster


def _database(cluster: Cluster, name: str) -> str:
    with psycopg.connect(cluster.url(), autocommit=True) as admin:
        if not admin.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            admin.execute(f"CREATE DATABASE {name}")
    return cluster.url(name)
