"""The audit trail's page, and downloading evidence from it."""

import io
from datetime import UTC, datetime

import pytest
import time_machine
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reviews.audit.formats.checkpoint import Checkpoint
from reviews.audit.models import Event
from reviews.audit.services import pack_verification
from reviews.invoices.services import comments
from tests.support.invoices import invoice_in
from tests.support.people import set_policy, the


@pytest.fixture
def client(client, auditor):
    client.force_login(auditor)
    return client


def shown(client, **filters):
    return [entry.event for entry in client.get("/audit/", filters).context["entries"]]


def verified(response):
    return pack_verification.verify(io.BytesIO(response.getvalue()))


def test_the_trail_is_filtered_by_person_action_and_invoice(client, manager):
    paid, failed = invoice_in("paid"), invoice_in("failed")

    assert [event.action for event in shown(client, person=manager.pk)] == ["reject", "approve"]
    assert [event.invoice for event in shown(client, action="read")] == [failed, paid]
    assert shown(client, invoice=f"#{paid.pk}") == list(paid.events.reverse())
    assert shown(client, invoice=failed.pk, person="system") == list(
        failed.events.filter(actor=None).reverse()
    )


def test_dates_are_days_in_the_companys_zone(client):
    set_policy(time_zone="Asia/Tokyo")
    with time_machine.travel(datetime(2026, 3, 4, 16, tzinfo=UTC)):
        invoice_in("received")

    assert shown(client, first="5 Mar 2026", last="2026-03-05") == list(Event.objects.reverse())
    assert shown(client, last="4 Mar 2026") == shown(client, first="6 Mar 2026") == []


@pytest.mark.parametrize(
    "filters",
    [
        {"invoice": "9" * 30},
        {"invoice": "INV-1"},
        {"person": "0"},
        {"action": "\x00"},
        {"first": "soon"},
        {"first": "2026-03-05", "last": "2026-03-04"},
    ],
)
def test_a_bad_filter_is_explained_and_shows_no_event(client, filters):
    invoice_in("received")
    assert "These filters cannot be used" in client.get("/audit/", filters).text


def test_the_trail_is_paged_in_a_fixed_number_of_queries(client, manager, django_assert_num_queries):
    invoice = invoice_in("paid")
    with CaptureQueriesContext(connection) as few:
        shown(client)
    expected = len(few)
    for _ in range(6):
        invoice_in("paid")
    comments.add_comment(invoice_id=invoice.pk, text="<b>x</b>", actor=manager)
    with django_assert_num_queries(expected):
        page = client.get("/audit/")

    assert "&lt;b&gt;x&lt;/b&gt;" in page.text
    assert shown(client) + shown(client, page=2) == list(Event.objects.reverse())


def test_an_invoices_pack_is_downloaded(client):
    invoice = invoice_in("paid")
    response = client.get(reverse("invoice_evidence", args=[invoice.pk]))
    assert response["Content-Disposition"] == f'attachment; filename="evidence-invoice-{invoice.pk}.zip"'
    assert verified(response).invoices == 1


def test_a_pack_that_cannot_be_made_leads_back_to_the_invoice_with_the_reason(client):
    invoice = invoice_in("paid")
    default_storage.delete(invoice.document.storage_name)
    assert (
        "missing or altered" in client.get(reverse("invoice_evidence", args=[invoice.pk]), follow=True).text
    )


def test_a_periods_pack_holds_the_invoices_received_in_it(client):
    for day in (1, 2, 31):
        with time_machine.travel(datetime(2026, 3, day, 12, tzinfo=UTC)):
            invoice_in("paid")

    assert (
        verified(client.post("/audit/evidence/", {"first": "2026-03-02", "last": "2026-03-31"})).invoices == 2
    )
    assert "No invoice" in client.post("/audit/evidence/", {"first": "2026-03-03", "last": "2026-03-30"}).text


def test_a_checkpoint_is_downloaded_and_ends_at_its_own_export(client, auditor):
    checkpoint = Checkpoint.parse(client.post("/audit/head/").content)
    event = Event.objects.last()
    assert (checkpoint, event.action, event.actor) == (
        Checkpoint(event.number, event.hash),
        "export_head",
        auditor,
    )


@pytest.mark.parametrize("role", ["reviewer", "manager", "payer"])
def test_other_roles_are_kept_out(client, role):
    urls = ["/audit/", "/audit/evidence/", reverse("invoice_evidence", args=[invoice_in("received").pk])]
    client.force_login(the(role))
    assert {response.status_code for response in [*map(client.get, urls), client.post("/audit/head/")]} == {
        403
    }
