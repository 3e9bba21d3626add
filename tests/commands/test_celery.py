"""The stock `celery -A invoiceflow worker` and `beat` commands, on PostgreSQL and Redis."""

import json
import os
import re
import shlex
import signal
import stat
import sys
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
from django.conf import settings
from PIL import Image

from tests.support.bills import IBAN, SELLER, make_pdf
from tests.support.databases import default_database
from tests.support.machine import LOOPBACK, command_line, family, free_port, running, wait_until
from tests.support.pages import signed_in, text, url

pytestmark = pytest.mark.skipif(not Path("/proc/self").exists(), reason="Processes are found through /proc.")

CELERY = [sys.executable, "-m", "celery", "-A", "invoiceflow", "--quiet"]
DEPLOY = Path(__file__).parents[2] / "deploy"


def celery(installation, *arguments):
    command = [*CELERY, *arguments]
    log = installation.folder / "serve.log"
    return running(
        command, log=log, ready=lambda: True, env=installation.environment, cwd=installation.folder
    )


def query(installation, sql):
    with psycopg.connect(installation.environment["DATABASE_URL"], autocommit=True) as database:
        cursor = database.execute(sql)
        return cursor.fetchall() if cursor.description else None


def wait_for_rows(installation, sql):
    def rows():
        try:
            return query(installation, sql)
        except psycopg.ProgrammingError:  # The worker is still migrating.
            return None

    return wait_until(rows, lambda: f"{sql}\n{installation.output}", pause=0.3)


def wait_for_exit(processes):
    wait_until(lambda: not any(map(command_line, processes)), f"the end of {processes}", seconds=30)


def readers_of(worker):
    return [pid for pid, command in family(worker.pid).items() if "extraction.sandbox" in command]


def test_a_worker_and_beat_set_up_a_new_installation_do_all_the_work_and_stop_cleanly(
    large_installation, redis, django_db_blocker
):
    site = large_installation
    site.environment["INVOICEFLOW_LOG_LEVEL"] = "INFO"
    with celery(site, "worker", "--concurrency=2", "--loglevel=INFO") as worker, celery(site, "beat") as beat:
        assert wait_for_rows(site, "SELECT queues FROM reviews_heartbeat") == [(sorted(settings.QUEUES),)]
        wait_for_rows(site, "SELECT 1 FROM reviews_sweeper WHERE seen_at IS NOT NULL")
        with django_db_blocker.unblock(), default_database(site.environment["DATABASE_URL"]):
            assert "Everything is running." in text(signed_in("auditor").get(url("status")))

        (site.inbox / "text.pdf").write_bytes(make_pdf())
        site.wait_for("needs_review")
        redis.server.kill()
        redis.server.start()
        Image.new("L", (600, 800), "white").save(site.inbox / "scan.png")
        wait_for_rows(site, "SELECT 1 FROM reviews_invoice WHERE id = 2 AND state <> 'received'")

        query(site, "ALTER TABLE reviews_sweeper ADD CHECK (seen_at IS NULL) NOT VALID")
        wait_until(lambda: '"error": "IntegrityError"' in site.output, "a sweep to fail")
        processes = family(worker.pid)
        assert readers_of(worker)
        assert (beat.stop(), worker.stop()) == (0, 0)
    wait_for_exit(processes)
    assert query(site, "SELECT * FROM reviews_heartbeat") == []
    assert list(site.folder.glob("celerybeat*")) == []
    assert {stat.S_IMODE(path.stat().st_mode) for path in (site.home / "files").rglob("*")} == {0o600, 0o700}

    log = "\n".join(json.loads(line)["message"] for line in site.output.splitlines() if line.startswith("{"))
    succeeded = set(re.findall(r"reviews\.tasks\.(\w+)\S+ succeeded", log))
    assert {"sweep", "scan_folder", "read", "ocr", "send_mail", "send_webhooks"} <= succeeded
    for private in (IBAN, SELLER.name, "Failing row", "Traceback"):
        assert private not in site.output


def test_a_worker_takes_only_its_queues_and_releases_its_invoice_when_stopped(large_installation):
    site = large_installation
    (site.folder / "text.pdf").write_bytes(make_pdf())
    with celery(site, "worker", "-Q", "reading", "--concurrency=1") as worker:
        assert wait_for_rows(site, "SELECT queues FROM reviews_heartbeat") == [(["reading"],)]
        (reader,) = wait_until(lambda: readers_of(worker), "the reader to start")
        os.kill(reader, signal.SIGSTOP)  # Stands in for a document that takes minutes to read.
        site.run("ingest", "text.pdf")
        wait_for_rows(site, "SELECT 1 FROM reviews_job WHERE token IS NOT NULL")
        processes = family(worker.pid)
        assert worker.stop() == 0
    wait_for_exit(processes)
    assert query(site, "SELECT token, attempts FROM reviews_job") == [(None, 0)]


def test_the_deployed_workers_start_together_on_an_empty_database_and_cover_every_queue(large_installation):
    units = [path.read_text().partition("--app invoiceflow")[2] for path in DEPLOY.glob("systemd/celery/*")]
    workers = [shlex.split(unit) for unit in units if "worker" in unit]
    in_compose = re.findall(r"command: worker (.*)", (DEPLOY / "compose.yaml").read_text())
    assert sorted(in_compose) == sorted(" ".join(arguments[3:]) for arguments in workers)
    with ExitStack() as stack:
        for arguments in workers:
            stack.enter_context(celery(large_installation, *arguments))
        wait_for_rows(large_installation, f"SELECT 1 FROM reviews_heartbeat OFFSET {len(workers) - 1}")
        rows = query(large_installation, "SELECT queues FROM reviews_heartbeat")
    assert sorted(queue for (queues,) in rows for queue in queues) == sorted(settings.QUEUES)


def test_a_worker_that_cannot_migrate_exits_with_one_line(installation):
    installation.command = CELERY
    database = f"postgresql://me:secret@{LOOPBACK}:{free_port()}/x"
    result = installation.run("worker", check=False, DATABASE_URL=database)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "The database cannot be used" in line, "secret" in line) == (1, True, False)


def test_a_worker_also_runs_without_redis(installation):
    (installation.folder / "text.pdf").write_bytes(make_pdf())
    installation.run("ingest", "text.pdf")
    with celery(installation, "worker", "--concurrency=1"):
        installation.wait_for("needs_review")
    assert "Traceback" not in installation.output
