"""The manual's commands, with real curl against `invoiceflow serve`; and the reference, in a browser."""

import http.client
import json
import re
import subprocess
from contextlib import closing
from pathlib import Path

from reviews.accounts.models import Scope
from reviews.api.problems import Problem
from reviews.api.root import operation_tokens
from tests.support.bills import make_pdf
from tests.support.machine import LOOPBACK, program

MANUAL = (Path(__file__).parents[2] / "docs" / "developing" / "api.md").read_text()
MAKE_TOKENS = """
from reviews.accounts.models import User
from reviews.accounts.services import api_tokens
from reviews.companies.models import Company
Company.objects.create(name="Harbour Lane Bakery Ltd", tax_id="GB434031494", currency="EUR")
for role, scopes in {scopes}.items():
    person = User.objects.create(username=role, **{{"is_" + role: True}})
    print(api_tokens.create(name="Script", scopes=scopes, days=1, actor=person))
"""


def test_the_walkthrough_takes_an_invoice_from_upload_to_payment_ready(installation):
    program("curl"), program("jq")
    asked = re.findall(r"(reviewer|manager)'s (?:token )?with (.*?)(?:, and `MANAGER`|\.\n)", MANUAL)
    scopes = {role: re.findall("`(.*?)`", text) for role, text in asked}
    made = installation.run("shell", "--verbosity=0", "--command", MAKE_TOKENS.format(scopes=scopes))
    tokens = dict(zip(("REVIEWER", "MANAGER"), made.stdout.split(), strict=True))
    (installation.folder / "invoice.pdf").write_bytes(make_pdf(po_number=""))
    script = "\n".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL))

    with installation.serving() as server:
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            env=installation.environment | tokens | {"API": f"{installation.url}/api/v1", "no_proxy": "*"},
            cwd=installation.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )
        huge = announce_upload(installation.port, 10**10)
        odd_types = [
            status_of(installation.port, path, f"text/plain; {parameter}")
            for path in ("/api/v1/?a=1", "/healthz?a=1")
            for parameter in ("charset=hex", "name*=unknown''a")
        ]
        with_pydantic = [
            pid for pid in family(server.pid) if "pydantic" in Path(f"/proc/{pid}/maps").read_text()
        ]

    assert result.returncode == 0, result.stderr + result.stdout
    assert re.findall(r'^"(\w+)"$', result.stdout, re.MULTILINE) == [
        "awaiting_approval",
        "verified",
        "payment_ready",
    ]
    assert '["waive","reviewer","Script"]' in result.stdout
    assert result.stdout.endswith('["approve","manager","Script"]\n')
    assert huge == (413, "too_large")
    assert odd_types == [200] * 4
    assert with_pydantic == [server.pid]  # Not the worker, which has written links by now, nor beat.


def announce_upload(port, size):
    """The answer to the headers alone."""
    connection = http.client.HTTPConnection(LOOPBACK, port, timeout=30)
    connection.request("POST", "/api/v1/documents", headers={"Content-Length": str(size)})
    with connection.getresponse() as response:
        return response.status, json.load(response)["error"]["code"]


def status_of(port, path, content_type):
    with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=30)) as connection:
        connection.request("GET", path, headers={"Content-Type": content_type})
        return connection.getresponse().status


def family(pid):
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(int(child))


def test_the_manual_lists_every_scope_and_error():
    assert re.findall(r"`(\w+:\w+)`", MANUAL.partition("## Tokens")[2]) == Scope.values
    assert re.findall(r"^\| (\d+) \| `(\w+)`", MANUAL, re.MULTILINE) == [
        (str(p.status), p.code) for p in Problem
    ]


def test_the_reference_shows_every_operation_under_the_strict_policy(live_server, page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    response = page.goto(f"{live_server.url}/api/v1/docs")

    assert (
        "default-src 'none'; script-src 'self'; style-src 'self'"
        in response.headers["content-security-policy"]
    )
    assert all(address.startswith(live_server.url) for address in fetched)
    ids = set(page.eval_on_selector_all("[id]", "all => all.map(each => each.id)"))
    targets = set(page.eval_on_selector_all("a[href^='#']", "all => all.map(each => each.hash.slice(1))"))
    assert {name for name, _ in operation_tokens()} <= targets <= ids
    assert "digest" in page.locator("#approve_invoice table").inner_text()
