"""The test databases.

Tests run on SQLite, or with `pytest --postgresql` on a throwaway PostgreSQL cluster. A module that needs
PostgreSQL whichever is chosen, with real commits, replaces the `db` fixture:

    @pytest.fixture
    def db(postgresql_db): ...
"""

import itertools
import signal
import subprocess
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import dj_database_url
import psycopg
import pytest
from django.core.management import call_command
from django.db import connection, connections
from django.db.backends.base.operations import BaseDatabaseOperations

from reviews.audit import triggers
from tests.support.machine import LOOPBACK, Server, free_port, program, running, server_folder, unprivileged


@dataclass
class Cluster:
    port: int
    server: Server | None = None
    _numbers: itertools.count = field(default_factory=itertools.count)

    def url(self, name="postgres"):
        return f"postgresql://invoiceflow@{LOOPBACK}:{self.port}/{name}"

    def create_database(self, template="template1"):
        """Returns its URL."""
        name = f"invoiceflow_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def is_ready(self):
        try:
            psycopg.connect(self.url(), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True


@pytest.fixture(scope="session")
def postgresql():
    """A running `Cluster`."""
    with running_postgresql(fsync=False) as cluster:
        yield cluster


def initdb():
    return Path(program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)))


@contextmanager
def running_postgresql(*, fsync, kept_in=None):
    """A throwaway cluster, unless it is kept in a folder that the unprivileged account owns."""
    cluster, create = Cluster(free_port()), initdb()
    with nullcontext(kept_in) if kept_in else server_folder() as folder:
        data, options = folder / "data", {"user": unprivileged().pw_uid, "cwd": folder}
        if not data.exists():
            flags = "--auth=trust --username=invoiceflow --encoding=UTF8 --locale=C --no-sync".split()
            subprocess.run([create, *flags, data], check=True, stdout=subprocess.DEVNULL, **options)
        address = ["-k", "", "-h", LOOPBACK, f"-p{cluster.port}"]
        serve = [create.with_name("postgres"), "-D", data, f"--fsync={fsync}", *address]
        options |= {"log": folder / "log", "ready": cluster.is_ready, "stop": signal.SIGINT}
        with running(serve, **options) as cluster.server:
            yield cluster


@pytest.fixture(scope="session")
def postgresql_template(postgresql, django_db_blocker):
    url = postgresql.create_database()
    with django_db_blocker.unblock(), default_database(url):
        call_command("migrate", verbosity=0)
    return url.rpartition("/")[2]


@pytest.fixture
def postgresql_db(postgresql, postgresql_template, django_db_blocker):
    """Django, in every thread, uses a new PostgreSQL database for the length of the test."""
    with django_db_blocker.unblock(), default_database(postgresql.create_database(postgresql_template)):
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    """Each xdist worker has its own data folder and cluster, so names need no suffix."""
    with mock.patch.object(BaseDatabaseOperations, "execute_sql_flush", _flush_past_the_triggers):
        if request.config.getoption("postgresql"):
            with default_database(request.getfixturevalue("postgresql").url()):
                yield
        else:
            yield


def drop_triggers():
    """What someone with full access to the database can do. Migrating or flushing restores them."""
    table = f" ON {triggers.TABLE}" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for operation in ("update", "delete", "insert", "truncate"):
            cursor.execute(f"DROP TRIGGER IF EXISTS {triggers.TABLE}_no_{operation}{table}")


_flush = BaseDatabaseOperations.execute_sql_flush


def _flush_past_the_triggers(operations, statements):
    drop_triggers()
    _flush(operations, statements)


@contextmanager
def default_database(url, **changes):
    usual = connections["default"]
    configured = connections.configure_settings({"default": dj_database_url.parse(url) | changes})
    with mock.patch.dict(connections.settings, configured):
        connections["default"] = connections.create_connection("default")
        try:
            yield
        finally:
            if connections["default"].connection:
                connections["default"].connection.close()
            connections["default"] = usual
