"""The commands as scripts see them: their JSON, their exit codes and their one-line errors."""

import json
import socket
import sys
from pathlib import Path

import pytest

from tests.support.bills import SELLER, make_pdf
from tests.support.installation import Installation
from tests.support.machine import LOOPBACK, free_port
from tests.support.servers import make_mail


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    """Shared by tests that store nothing, so that its database is made once."""
    return Installation(tmp_path_factory.mktemp("idle"))


def error_line(result):
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    return line


def test_extract_prints_a_line_for_each_file_and_stores_nothing(installation):
    (installation.folder / "empty.pdf").touch()
    (installation.folder / "a.pdf").write_bytes(make_pdf(number="INV-42"))
    result = installation.run("extract", "empty.pdf", "absent.pdf", "a.pdf", check=False)
    empty, absent, read = map(json.loads, result.stdout.splitlines())
    assert empty == {"file": "empty.pdf", "error": "The file is empty."}
    assert absent.keys() == {"file", "error"}
    assert (read["file"], read["kind"], type(read["confident"])) == ("a.pdf", "invoice", bool)
    total = read["fields"]["total"]
    assert (total["value"], total["page"], len(total["box"])) == ("120.00", 1, 4)
    assert 0 < total["confidence"] <= 1
    assert read["fields"]["invoice_date"]["value"] == "2026-03-14"
    assert read["lines"][0].items() >= {"description": "Copier paper", "amount": "100.00"}.items()
    assert "2 of 3" in error_line(result)
    assert not installation.home.exists()


def test_ingest_sets_up_a_private_folder_and_processes_in_order_without_a_worker(installation):
    pile, pdf = installation.folder / "pile", make_pdf(number="INV-42")
    pile.mkdir()
    for name, data in {"b.eml": make_mail({"again.pdf": pdf}), "c.pdf": b"", ".DS_Store": b"x"}.items():
        (pile / name).write_bytes(data)
    (installation.folder / "z.pdf").write_bytes(pdf)
    assert installation.run("ingest", "z.pdf", "pile", "--wait").stderr == ""
    first, again, empty = installation.invoices()
    expected = {
        "id": 1,
        "file_name": "z.pdf",
        "state": "needs_review",
        "reason": None,
        "duplicate_of": None,
        "kind": "invoice",
        "supplier_name": SELLER.name,
        "invoice_number": "INV-42",
        "currency": "EUR",
        "total": "120.00",
    }
    assert {name: first[name] for name in expected} == expected
    assert "unknown_supplier" in first["findings"]
    assert (again["file_name"], again["reason"], again["duplicate_of"]) == ("again.pdf", "duplicate", 1)
    assert (empty["state"], empty["reason"], empty["total"]) == ("failed", "unreadable", None)
    for path in (installation.home, installation.home / "db.sqlite3", installation.home / "secret_key"):
        assert path.stat().st_mode & 0o077 == 0
    assert "verifies" in installation.run("verify_audit").stdout
    next(path for path in (installation.home / "files").rglob("*") if path.is_file()).unlink()
    assert "missing" in error_line(installation.run("verify_audit", check=False))


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["ingest"], {}, "required: PATH"),
        (["ingest", "absent.pdf"], {}, "absent.pdf is not a file"),
        (["ingset"], {}, "Did you mean ingest?"),
        (["serve", "--port", "70000"], {}, "between 1 and 65535"),
        (["invoices"], {"DATABASE_URL": "mysql://x"}, "DATABASE_URL must look like"),
        (
            ["invoices"],
            {"DATABASE_URL": f"postgresql://me:secret@{LOOPBACK}:port/x"},
            "DATABASE_URL must look",
        ),
        (["invoices"], {"DATABASE_URL": f"postgresql://me:secret@{LOOPBACK}:CLOSED/x"}, "cannot be used"),
        (["invoices"], {"INVOICEFLOW_HOME": __file__}, "data folder"),
    ],
    ids=[
        "usage",
        "no file",
        "no command",
        "port",
        "wrong database",
        "malformed database",
        "no database",
        "home",
    ],
)
def test_a_command_that_fails_prints_one_clear_line(idle, arguments, environment, cause):
    environment = {name: value.replace("CLOSED", str(free_port())) for name, value in environment.items()}
    line = error_line(idle.run(*arguments, check=False, **environment))
    assert cause in line
    assert "secret" not in line


def test_a_port_that_is_taken_is_named(idle):
    with socket.create_server((LOOPBACK, 0)) as taken:
        port = taken.getsockname()[1]
        assert f"{LOOPBACK}:{port}" in error_line(idle.run("serve", "--port", port, check=False))


def test_help_says_what_each_of_our_commands_does(installation):
    overview = installation.run("help").stdout
    assert "ingest           Receive invoices" in overview
    assert "startapp" not in overview


def test_manage_py_is_the_same_command(installation):
    installation.command = [sys.executable, Path(__file__).parents[2] / "manage.py"]
    assert installation.run("--version").stdout.startswith("InvoiceFlow ")
