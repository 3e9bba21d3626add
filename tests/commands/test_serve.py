"""`invoiceflow serve`, with its real worker and beat, at both sizes."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.bills import make_pdf
from tests.support.machine import is_listening, wait_until
from tests.support.people import PASSWORD
from tests.support.servers import make_mail

pytestmark = pytest.mark.skipif(not Path("/proc/self").exists(), reason="Processes are found through /proc.")


def family(parent):
    """The command line of each living descendant, by its process id."""
    found = {}
    for children in Path(f"/proc/{parent}/task").glob("*/children"):
        with suppress(OSError):
            for pid in map(int, children.read_text().split()):
                found |= {pid: command_line(pid), **family(pid)}
    return found


def command_line(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")
    return ""


def wait_for_the_end_of(processes):
    assert any("worker" in command for command in processes.values())
    assert any("beat" in command for command in processes.values())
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
        assert serve.wait(30) == 0
    wait_for_the_end_of(processes)
    assert not is_listening(installation.port)
    assert installation.output.endswith("InvoiceFlow has stopped.\n")
    assert not re.search("Traceback|ERROR|WARNING", installation.output), installation.output


def test_an_upload_survives_a_frozen_broker(large_installation, redis, client):
    with large_installation.serving():
        set_up(client, large_installation)
        redis.process.send_signal(signal.SIGSTOP)
        upload(client, large_installation)
        assert "The broker is unreachable" in large_installation.output
        large_installation.wait_for("received")
        redis.process.send_signal(signal.SIGCONT)
        large_installation.wait_for("needs_review")


def test_a_killed_worker_is_replaced_and_a_killed_supervisor_takes_its_children_along(installation):
    with installation.serving() as serve:
        assert "already serving" in installation.run("serve", check=False).stderr
        worker = next(pid for pid, command in family(serve.pid).items() if "worker" in command)
        os.killpg(worker, signal.SIGKILL)
        (installation.inbox / "a.pdf").write_bytes(make_pdf())
        installation.wait_for("needs_review")
        processes = family(serve.pid)
        serve.kill()
        wait_for_the_end_of(processes)
