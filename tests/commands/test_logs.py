"""Logs are keyed by invoice, and name an error and its place, but never quote it."""

import io
import json
import logging
import threading
from unittest import mock

import pytest
from django.test import Client

from invoiceflow.logs import FORMATTERS, log_thread_errors
from reviews import tasks
from reviews.accounts.services import users
from reviews.intake.services import folder
from reviews.processing.models import Stage
from tests.support.bills import IBAN, SELLER
from tests.support.invoices import invoice_in, reader_gives, run


@pytest.fixture
def log(caplog):
    """Gives all that has been logged, in the named format."""
    caplog.set_level(logging.INFO, "reviews")
    handlers = {name: logging.StreamHandler(io.StringIO()) for name in FORMATTERS}
    for name, handler in handlers.items():
        handler.setFormatter(FORMATTERS[name]())
        logging.root.addHandler(handler)
    yield lambda name: handlers[name].stream.getvalue()
    for handler in handlers.values():
        logging.root.removeHandler(handler)


def lines(log):
    return [json.loads(line) for line in log("json").splitlines()]


def test_each_line_about_an_invoice_has_its_id_stage_and_states_and_none_of_its_text(db, log):
    invoice = invoice_in("payment_ready")
    about = [line for line in lines(log) if line.get("invoice_id") == invoice.pk]
    assert [(line.get("stage"), line.get("attempt"), line.get("to_state")) for line in about] == [
        (None, None, "received"),
        ("read", 1, "extracted"),
        ("screen", 1, "awaiting_approval"),
        ("screen", 1, None),
        ("read", 1, None),
        (None, None, "payment_ready"),
    ]
    assert (about[1]["from_state"], about[4]["duration_ms"] >= 0) == ("received", True)
    for secret in (IBAN, SELLER.name, invoice.invoice_number):
        assert secret not in log("json") + log("text")


def test_a_fault_in_a_stage_is_keyed_to_its_invoice(db, log):
    with reader_gives(KeyError(SELLER.name)):
        invoice = run(invoice_in("received"), Stage.READ)
    (line,) = (line for line in lines(log) if "error" in line)
    assert (line["invoice_id"], line["stage"], line["error"]) == (invoice.pk, "read", "KeyError")
    assert "steps.py" in line["stack"]
    assert SELLER.name not in log("json") + log("text")


@pytest.mark.parametrize("form", FORMATTERS)
def test_a_task_that_fails_does_not_log_what_its_error_quotes(db, log, form):
    with mock.patch.object(folder, "scan", side_effect=ValueError(f"Failing row contains {SELLER.name}")):
        tasks.scan_folder.apply()
    assert "ValueError" in log(form)
    assert "scan_folder" in log(form)
    assert SELLER.name not in log(form)


def test_the_error_that_ends_a_thread_is_a_log_line_like_any_other(log, monkeypatch):
    monkeypatch.setattr(threading, "excepthook", None)
    log_thread_errors()
    thread = threading.Thread(target=int, args=[SELLER.name], name="beat")
    thread.start()
    thread.join()
    (line,) = lines(log)
    assert (line["message"], line["error"]) == ("The thread beat has failed", "ValueError")
    assert SELLER.name not in log("json") + log("text")


def test_an_unknown_level_is_refused_in_one_line(installation):
    installation.environment["INVOICEFLOW_LOG_LEVEL"] = "verbose"
    (line,) = installation.run("help", check=False).stderr.splitlines()
    assert "INVOICEFLOW_LOG_LEVEL must be" in line


@pytest.mark.parametrize("form", FORMATTERS)
def test_tokens_in_addresses_and_what_libraries_quote_are_left_out(db, log, form):
    with mock.patch.object(users, "setup_token", side_effect=RuntimeError):
        Client(raise_request_exception=False).get("/setup/s3cret/?code=s3cret")
    library = logging.getLogger("library")
    library.error("Cannot reach %s: %s", "redis://:s3cret@cache:6379/0?key=s3cret", OSError("s3cret"))
    library.error("POST 'https://hooks.example.com/s3cret' for %s", IBAN)
    assert "(route setup)" in log(form)
    assert "redis://cache:6379" in log(form)
    assert "s3cret" not in log(form)
    assert IBAN not in log(form)
