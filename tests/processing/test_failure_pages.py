"""The admins' page of failed invoices."""

from extraction.errors import EncryptedError
from reviews.processing.models import Stage
from tests.support.invoices import fresh, invoice_in, reader_gives, receive, run
from tests.support.pages import said, signed_in, text, url


def test_failures_are_grouped_by_reason_with_the_action_that_fits(admin):
    invoice_in("failed")
    with reader_gives(EncryptedError("The PDF needs a password.")):
        run(receive(), Stage.READ)
    page = text(signed_in(admin).get(url("failures")))
    assert page.index("Needs a password") < page.index("1 attempt") < page.index("Enter password")
    assert page.index("Enter password") < page.index("Rejected") < page.index("We never ordered this.")


def test_failures_are_closed_and_reopened_in_bulk(admin):
    client, invoices = signed_in(admin), [invoice_in("failed") for _ in range(2)]
    chosen = {"invoice": [invoice.pk for invoice in invoices]}

    assert said(client.post(url("failures"), chosen | {"action": "close"})) == ["Closed 2 invoices."]
    assert "No open failures" in text(client.get(url("failures")))
    assert "Write a note" in said(client.post(url("failures"), chosen | {"action": "reopen"}))[0]
    client.post(url("failures"), chosen | {"action": "reopen", "note": "We did order it."})

    assert [fresh(invoice).state for invoice in invoices] == ["needs_review"] * 2


def test_an_action_never_returns_to_another_site(admin):
    invoice = invoice_in("failed")
    response = signed_in(admin).post(url("close", invoice) + "?next=//elsewhere.example/")
    assert response.url == url("invoice", invoice)
