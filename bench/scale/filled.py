"""The two installations: their database, their building and their web servers."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import httpx
import psycopg

import bench.rig  # noqa: F401 - it clears the environment of any real installation.
from tests.support.databases import Cluster, running_postgresql
from tests.support.installation import Installation
from tests.support.machine import Server, is_listening, unprivileged

ROOT = Path(__file__).parents[2]


class Filled(Installation):
    """Built on first use. It is never the installation that the environment names."""

    def __init__(self, folder: Path, size: int, cluster: Cluster | None) -> None:
        database = _database(cluster, f"scale_{size}") if cluster else ""
        folder /= f"{'postgresql' if cluster else 'sqlite'}-{size}"
        folder.mkdir(exist_ok=True)
        super().__init__(folder, DATABASE_URL=database)
        self._cluster, began = cluster, time.monotonic()
        self.size, self.facts = size, json.loads(self._inside(size))
        self.environment["INVOICEFLOW_METRICS_TOKEN"] = self.facts["token"]
        counts = ", ".join(f"{count:,} {state}" for state, count in self.facts["states"].items())
        print(f"{size:,} invoices ({counts}) and {self.facts['events']:,} events", end=", ")
        print(f"ready in {time.monotonic() - began:.0f} s")

    def _inside(self, size: int) -> bytes:
        environment = self.environment | {"DJANGO_SETTINGS_MODULE": "invoiceflow.settings"}
        command = [sys.executable, "-c", f"from bench.scale.inside import prepare; prepare({size})"]
        return subprocess.check_output(command, env=environment, cwd=ROOT)

    def web(self) -> AbstractContextManager[Server]:
        self._log.write_text("")
        return self.running("web", "--port", self.port, ready=lambda: is_listening(self.port))

    @contextmanager
    def empty_twin(self) -> Iterator[Installation]:
        """On the same kind of database."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            database = _database(self._cluster, "restored", anew=True) if self._cluster else ""
            yield Installation(Path(folder), DATABASE_URL=database)

    def client(self, session: str = "") -> httpx.Client:
        cookies = {"sessionid": session or self.facts["session"]}
        headers = {"Authorization": f"Bearer {self.facts['token']}"}  # For the API and the metrics.
        return httpx.Client(
            base_url=self.url,
            cookies=cookies,
            headers=headers,
            follow_redirects=True,
            timeout=120,
            trust_env=False,
        )


def postgresql(folder: Path) -> AbstractContextManager[Cluster]:
    """A cluster with the default settings, which lasts as long as the folder."""
    folder.chmod(0o755)
    (folder / "cluster").mkdir(exist_ok=True)
    os.chown(folder / "cluster", unprivileged().pw_uid, -1)
    return running_postgresql(fsync=True, kept_in=folder / "cluster")


def _database(cluster: Cluster, name: str, *, anew: bool = False) -> str:
    with psycopg.connect(cluster.url(), autocommit=True) as admin:
        if anew:
            admin.execute(f"DROP DATABASE IF EXISTS {name}")
        if not admin.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            admin.execute(f"CREATE DATABASE {name}")
    return cluster.url(name)
