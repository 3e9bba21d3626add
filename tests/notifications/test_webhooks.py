"""Webhooks, sent to a receiver that each test starts on loopback."""

import json
import ssl
import threading
from contextlib import suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
import time_machine
from django.db import connection
from django.utils import timezone
from lxml import html
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from reviews.audit.models import Event
from reviews.core.errors import NotPermittedError, RefusedError
from reviews.invoices.models import State
from reviews.invoices.selectors import invoice_summary
from reviews.notifications.models import Delivery, Webhook
from reviews.notifications.services import email_outbox, webhook_deliveries, webhook_posts, webhooks
from reviews.notifications.services.webhook_deliveries import send_due
from tests.support.bills import IBAN, OTHER_IBAN
from tests.support.invoices import decide, invoice_in
from tests.support.pages import said, signed_in, text, url
from tests.support.people import the


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.got.append((body, dict(self.headers)))
        with suppress(OSError):
            if isinstance(answer := self.server.answer, int):
                self.send_response(answer)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                return
            start, forever = answer
            self.wfile.write(start)
            while not self.server.is_over.wait(0.01):
                self.wfile.write(forever)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def start_receiver(settings, db):
    settings.WEBHOOK_PRIVATE_ADDRESSES = True
    servers = []

    def start(certificate=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}/hook/a-token"
        server.got, server.answer, server.is_over = [], 204, threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.is_over.set()
        server.shutdown()
        server.server_close()


@pytest.fixture
def receiver(start_receiver):
    return start_receiver()


def add_webhook(receiver, *states, name="ERP", deduplicates=False):
    states = states or State.values
    return webhooks.save(
        name=name, url=receiver.url, states=states, deduplicates=deduplicates, actor=the("admin")
    )


def statuses(webhook):
    return list(webhook.deliveries.order_by("pk").values_list("status", flat=True))


def post_by_name(receiver):
    """As if a public name led to the receiver."""
    with mock.patch.object(webhook_posts, "_resolve_host", return_value=["127.0.0.1"]):
        return post(receiver.url.replace("127.0.0.1", "erp.example"))


def post(address):
    return webhook_posts.post(Webhook(url=address, secret="whsec_AAAA"), key="key", body="{}")


def test_a_chosen_change_of_state_arrives_once_signed_and_without_account_numbers(receiver):
    webhook = add_webhook(receiver, "awaiting_approval", "failed")
    invoice = decide(invoice_in("awaiting_approval"), "reject", note=f"It asks us to pay {OTHER_IBAN}.")
    assert not email_outbox.due_emails()  # The email outbox ignores webhook deliveries.
    send_due()
    send_due()
    first, second = (Verifier(webhook.secret).verify(*request) for request in receiver.got)
    event = invoice.events.last()
    assert first["data"]["invoice"]["state"] == "awaiting_approval"  # As it was then.
    assert first["data"]["payment"] == {"amount": "120.00", "method": "transfer"}
    assert second == {
        "type": "invoice.failed",
        "timestamp": event.at.isoformat().replace("+00:00", "Z"),
        "data": {
            "event": event.number,
            "action": "reject",
            "from_state": "awaiting_approval",
            "to_state": "failed",
            "invoice": invoice_summary(invoice) | {"message": "It asks us to pay DE…."},
        },
    }
    assert IBAN[-8:] not in json.dumps([first, second])
    assert statuses(webhook) == ["sent", "sent"]


def test_only_an_admin_repeats_a_delivery_unless_the_receiver_deduplicates(receiver, admin):
    webhook, receiver.answer = add_webhook(receiver, "received"), 500
    invoice_in("received")
    send_due()
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        send_due()
    assert (statuses(webhook), len(receiver.got)) == (["failed"], 1)
    client, receiver.answer = signed_in(admin), 200
    assert "answered 500" in text(client.get(webhook.get_absolute_url()))
    assert not client.get(url("outgoing_mail")).context["page"]
    for _ in range(2):
        client.post(url("send_webhook_again", webhook, webhook.deliveries.get()))
        send_due()
    (first, first_headers), (second, second_headers) = receiver.got
    assert (first, first_headers["webhook-id"]) == (second, second_headers["webhook-id"])
    assert statuses(webhook) == ["sent"]


@pytest.mark.parametrize(
    ("answer", "attempts", "status"), [(504, 8, "unknown"), (429, 8, "failed"), (400, 1, "failed")]
)
def test_automatic_repeats_wait_and_come_to_an_end(receiver, answer, attempts, status):
    webhook, receiver.answer = add_webhook(receiver, "received", deduplicates=True), answer
    invoice_in("received")
    for days in range(10):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            send_due()
            send_due()
        assert len(receiver.got) == min(days + 1, attempts)
    assert len({headers["webhook-id"] for _, headers in receiver.got}) == 1
    assert statuses(webhook) == [status]


def test_a_receiver_that_hangs_is_backed_off_while_the_others_are_served(start_receiver, monkeypatch):
    dead, alive = start_receiver(), start_receiver()
    dead.answer, stuck, served = (b"", b""), add_webhook(dead), add_webhook(alive, name="Other")
    invoice_in("payment_ready")
    monkeypatch.setattr(webhook_posts, "TOTAL_SECONDS", 0.5)
    send_due()
    send_due()
    assert statuses(stuck) == ["unknown", "pending", "pending", "pending"]
    assert statuses(served) == ["sent"] * 4
    numbers = [json.loads(body)["data"]["event"] for body, _ in alive.got]
    assert numbers == sorted(numbers)


@pytest.mark.parametrize(("deduplicates", "status"), [(False, "unknown"), (True, "pending")])
def test_one_worker_sends_at_a_time_and_one_that_dies_is_given_up_on(receiver, deduplicates, status):
    webhook = add_webhook(receiver, deduplicates=deduplicates)
    invoice_in("extracted")
    with mock.patch.object(webhook_deliveries, "post", side_effect=SystemExit), pytest.raises(SystemExit):
        send_due()
    send_due()
    assert statuses(webhook) == ["sending", "pending"]
    with time_machine.travel(timezone.now() + timedelta(minutes=2)):
        send_due()
    assert (statuses(webhook), receiver.got) == ([status, "pending"], [])


def test_the_sender_follows_no_redirect_uses_no_proxy_and_reads_no_body(start_receiver, monkeypatch):
    receiver, proxy = start_receiver(), start_receiver()
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    receiver.answer = 307
    assert "Redirects are not followed" in post(receiver.url).error
    assert (len(receiver.got), proxy.got) == (1, [])
    receiver.answer = (b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 50_000)
    assert post_by_name(receiver).status == "sent"
    assert receiver.got[-1][1]["host"] == f"erp.example:{receiver.server_port}"


def test_tls_is_checked_and_an_answer_that_trickles_is_cut_off(start_receiver, certificate, monkeypatch):
    receiver = start_receiver(certificate)
    assert "certificate" in post(receiver.url).error
    monkeypatch.setattr(webhook_posts, "_tls_context", lambda: ssl.create_default_context(cafile=certificate))
    assert "certificate" in post_by_name(receiver).error
    assert post(receiver.url).status == "sent"
    receiver.answer = (b"HTTP/1.1 200 OK\r\nSlow: ", b"x")
    monkeypatch.setattr(webhook_posts, "TOTAL_SECONDS", 0.3)
    assert post(receiver.url).status == "unknown"


def test_without_the_setting_loopback_is_refused_on_saving_and_on_sending(receiver, settings):
    settings.WEBHOOK_PRIVATE_ADDRESSES = False
    with pytest.raises(RefusedError, match="INVOICEFLOW_WEBHOOK_PRIVATE_ADDRESSES"):
        add_webhook(receiver)
    assert "private" in post(receiver.url).error
    assert "private" in post_by_name(receiver).error
    assert receiver.got == []


def test_the_secret_is_shown_once_stored_encrypted_and_rotated_without_a_gap(receiver, admin, auditor):
    def shown(response):
        return html.fromstring(response.content).get_element_by_id("secret").text

    def accepts(secret):
        tested = signed_in(admin).post(url("test_webhook", webhook))  # No session lasts the overlap.
        assert said(tested) == ["The receiver has accepted the test."]
        with suppress(WebhookVerificationError):
            return Verifier(secret).verify(*receiver.got[-1])["type"] == "webhook.test"

    client, values = signed_in(admin), {"name": "ERP", "url": receiver.url, "states": ["paid"]}
    first = shown(client.post(url("add_webhook"), values))
    assert "already a webhook" in text(client.post(url("add_webhook"), values))
    webhook = Webhook.objects.get()
    second = shown(client.post(url("rotate_webhook_secret", webhook), {"keep_old": "on"}))
    assert all(map(accepts, (first, second)))
    with time_machine.travel(timezone.now() + webhooks.SECRET_OVERLAP):
        assert [bool(accepts(secret)) for secret in (first, second)] == [False, True]
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM reviews_webhook")
        seen = str([cursor.fetchall(), list(Event.objects.values_list("text"))])
    seen += "".join(
        text(signed_in(auditor).get(page))
        for page in (url("webhooks"), url("webhook", webhook), url("audit"))
    )
    assert not any(secret in seen for secret in (first, second, "a-token"))
    assert second not in client.get(url("edit_webhook", webhook)).content.decode()
    third = shown(client.post(url("rotate_webhook_secret", webhook)))
    assert [bool(accepts(secret)) for secret in (second, third)] == [False, True]
    with pytest.raises(NotPermittedError):
        webhooks.rotate_secret(webhook_id=webhook.pk, keep_old=False, actor=auditor)


def test_a_pause_loses_nothing_and_a_removal_stops_all_deliveries(receiver, admin):
    webhook, client = add_webhook(receiver, "received"), signed_in(admin)
    client.post(url("pause_webhook", webhook))
    invoice_in("received")
    send_due()
    assert receiver.got == []
    client.post(url("resume_webhook", webhook))
    send_due()
    assert statuses(webhook) == ["sent"]
    client.post(url("remove_webhook", webhook))
    invoice_in("received")
    assert not Delivery.objects.exists()
    trail = Event.objects.filter(subject=Event.subject_for(webhook)).values_list("action", flat=True)
    assert list(trail) == ["add_webhook", "change_webhook", "change_webhook", "remove_webhook"]
