"""The optional model inside the pipeline, against a server on loopback."""

from datetime import timedelta
from unittest import mock

import pytest
from django.db import connection
from django.utils import timezone

from reviews.audit.models import Event
from reviews.processing.models import ModelCall, ModelEndpoint
from reviews.processing.services import llm
from tests.extraction.test_llm import model, says  # noqa: F401 - `model` is a fixture.
from tests.support.bills import make_bill, reading_of
from tests.support.invoices import codes, invoice_in, screened
from tests.support.pages import signed_in, text, url


@pytest.fixture
def server(model, admin):  # noqa: F811
    values = {"enabled": "on", "base_url": model.url, "model": "small", "api_key": "sample-key"}
    limits = {"monthly_tokens": 200, "requests_per_minute": 600, "timeout_seconds": 10}
    assert signed_in(admin).post(url("model_settings"), values | limits).status_code == 302
    model.replies = [says({"total": "120.00"})]
    return model


def without_its_total():
    """The total is printed on the page, but the reader has missed it."""
    reading = reading_of(bill := make_bill())
    del reading.fields["total"]
    return screened(bill, reading=reading)


def test_no_model_is_asked_by_default(db):
    without_its_total()
    assert not ModelCall.objects.exists()


def test_a_confident_invoice_never_leaves_the_machine(server):
    invoice_in("awaiting_approval")
    assert server.requests == []


def test_a_suggestion_fills_the_field_but_a_person_still_reviews_it(server):
    invoice = without_its_total()

    assert (invoice.state, str(invoice.total), codes(invoice)) == (
        "needs_review",
        "120.00",
        ["low_confidence"],
    )
    call = invoice.model_calls.get()
    assert (call.model, call.response_id, call.tokens) == ("small-2024", "chat-1", 129)


def test_when_the_model_is_down_the_invoice_goes_to_review_and_only_admins_see_its_output(server, admin):
    server.replies = [(401, {}, b"Nobody here by that key")]

    invoice = without_its_total()

    assert (invoice.state, invoice.total) == ("needs_review", None)
    assert "status 401" in invoice.events.get(action="ask_model").note
    assert "Nobody here" in text(signed_in(admin).get(url("model_settings")))
    assert "Nobody here" not in text(signed_in("auditor").get(url("model_settings")))


def test_nothing_is_asked_once_the_month_s_budget_is_spent(server):
    *_, third = (without_its_total() for _ in range(3))
    assert (len(server.requests), third.total) == (2, None)
    assert "budget" in third.events.get(action="ask_model").note

    ModelCall.objects.update(started_at=timezone.now() - timedelta(days=32))
    assert without_its_total().total is not None


def test_a_request_waits_for_its_turn_but_not_for_ever(server):
    ModelEndpoint.objects.update(
        next_request_at=timezone.now() + timedelta(seconds=50), requests_per_minute=1
    )
    with mock.patch.object(llm.time, "sleep") as sleep:
        without_its_total()
        second = without_its_total()
    assert max(call.args[0] for call in sleep.call_args_list) > 20
    assert (len(server.requests), second.state) == (1, "needs_review")


def test_the_key_is_stored_encrypted_and_kept_out_of_the_trail(server):
    with connection.cursor() as cursor:
        cursor.execute("SELECT api_key FROM reviews_modelendpoint")
        assert "sample-key" not in cursor.fetchone()[0]
    assert ModelEndpoint.load().api_key == "sample-key"
    assert not Event.objects.filter(text__contains="sample-key").exists()
