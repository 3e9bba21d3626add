"""`invoiceflow serve`, with its real worker and beat, on SQLite and on PostgreSQL with Redis."""

import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from PIL import Image

from tests.support.bills import make_pdf
from tests.support.machine import command_line, family, is_listening, wait_until
from tests.support.people import PASSWORD
from tests.support.servers import make_mail

pytestmark = pytest.mark.skipif(not Path("/proc/self").exists(), reason="Processes are found through /proc.")


def wait_for_exit(processes):
    assert any("worker --beat" in command for command in processes.values())
    wait_until(lambda: not any(map(command_line, processes)), f"the end of {processes}", seconds=30)


def post(client, url, data=None, files=None):
    client.get(url).raise_for_status()
    response = client.post(
        url, data={"csrfmiddlewaretoken": client.cookies["csrftoken"], **(data or {})}, files=files
    )
    assert response.status_code == 302, re.findall(r"error.*", response.text)


@pytest.fixture
def client():
    with httpx.Client(trust_env=False, timeout=30) as client:
        yield client


def set_up(client, installation):
    company = {"name": "Harbour Lane Bakery Ltd", "currency": "EUR", "time_zone": "UTC"}
    post(client, installation.setup_link, {"username": "ada", "password": PASSWORD, **company})


def upload(client, installation):
    post(client, f"{installation.url}/upload/", files={"files": ("uploaded.pdf", make_pdf())})


@pytest.mark.parametrize("size", ["installation", "large_installation"])
def test_invoices_arrive_by_mail_folder_and_upload_and_ctrl_c_leaves_no_process(
    request, size, dovecot, client
):
    installation = request.getfixturevalue(size)
    dovecot.deliver(make_mail({"mailed.pdf": make_pdf()}))
    with installation.serving() as serve:
        (installation.inbox / "dropped.pdf").write_bytes(make_pdf())
        assert client.get(f"{installation.url}/healthz").json() == {"status": "ok"}
        set_up(client, installation)
        assert client.get(installation.setup_link).status_code == 404
        post(client, f"{installation.url}/settings/mailboxes/new/", dovecot.values(enabled="on"))
        upload(client, installation)
        invoices = installation.wait_for(*["needs_review"] * 3)
        assert {invoice["file_name"] for invoice in invoices} == {"mailed.pdf", "dropped.pdf", "uploaded.pdf"}
        processes = family(serve.pid)
        os.killpg(serve.pid, signal.SIGINT)
        assert serve.process.wait(30) == 0
    wait_for_exit(processes)
    assert not is_listening(installation.port)
    assert list(installation.folder.glob("celerybeat*")) == []
    assert installation.output.endswith("InvoiceFlow has stopped.\n")
    assert not re.search("Traceback|ERROR|WARNING", installation.output), installation.output


def test_an_upload_survives_a_frozen_broker(large_installation, redis, client):
    with large_installation.serving():
        set_up(client, large_installation)
        redis.server.process.send_signal(signal.SIGSTOP)
        upload(client, large_installation)
        assert "The broker is unreachable" in large_installation.output
        large_installation.wait_for("received")
        redis.server.process.send_signal(signal.SIGCONT)
        large_installation.wait_for("needs_review")


def test_a_killed_worker_is_replaced_and_a_killed_supervisor_takes_its_children_along(installation):
    with installation.serving() as serve:
        assert "already serving" in installation.run("serve", check=False).stderr
        worker = next(pid for pid, command in family(serve.pid).items() if "worker" in command)
        os.killpg(worker, signal.SIGKILL)
        (installation.inbox / "a.pdf").write_bytes(make_pdf())
        installation.wait_for("needs_review")
        processes = family(serve.pid)
        serve.process.kill()
        wait_for_exit(processes)


def test_a_worker_takes_only_its_queues_and_leaves_scans_for_ocr(installation, tmp_path):
    assert "no queue 'scans'" in installation.run("worker", "--queues", "scans", check=False).stderr
    Image.new("L", (600, 800), "white").save(tmp_path / "scan.png")
    (tmp_path / "text.pdf").write_bytes(make_pdf())
    with installation.running("worker", "--queues", "reading,default") as worker:
        installation.run("ingest", "scan.png", "text.pdf")
        installation.wait_for("received", "needs_review")
        wait_until(lambda: list(installation.home.glob("broker/ocr/*.msg")), "the scan to be handed over")
        assert worker.stop() == 0


def test_a_task_that_overruns_ends_its_worker_even_if_it_holds_the_gil(installation):
    script = """
import re, time
from invoiceflow import celery_app, cli, home

@celery_app.task(time_limit=3)
def endless():
    time.sleep(1.5)
    re.match("(a+)+b", "a" * 99)

home.prepare()
endless.delay()
cli.main()
"""
    command = [sys.executable, "-c", script, "worker", "--queues", "default"]
    ended = subprocess.run(command, env=installation.environment, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, "in endless" in ended.stderr) == (1, True)


def test_a_worker_leaves_heavy_libraries_unloaded(installation):
    script = (
        "import sys, invoiceflow.worker; invoiceflow.celery_app.loader.init_worker(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], env=installation.environment, text=True)
    heavy = {"numpy", "openpyxl", "pdfplumber", "pypdfium2", "reportlab", "ninja", "invoiceflow.urls"}
    assert heavy & set(loaded.split()) == set()


def test_machines_that_share_only_a_database_can_start_at_once(large_installation, tmp_path):
    def start(machine):
        return large_installation.run("invoices", "--json", INVOICEFLOW_HOME=str(tmp_path / machine)).stdout

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(start, "ab")) == ["", ""]
