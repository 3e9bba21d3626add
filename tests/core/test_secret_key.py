"""After the secret key changes, each stored secret gives a plain message and can be entered again."""

import socket

import pytest

from reviews.core.errors import SecretKeyError
from reviews.intake.models import Mailbox, OutgoingServer
from reviews.intake.services import mailboxes
from reviews.notifications.models import Delivery, Webhook
from reviews.notifications.services import email_outbox, webhook_deliveries
from reviews.processing.models import ModelEndpoint
from reviews.processing.services import failures
from tests.accounts.steps import code, enter_code, give_second_factor, is_signed_in, sign_in
from tests.support.bills import make_bill, reading_of, text_pdf
from tests.support.invoices import invoice_in, process, receive, screened
from tests.support.pages import form_values, said, signed_in, text, url
from tests.support.people import make_user

pytestmark = pytest.mark.django_db

CAUSE = "secret key has changed"


@pytest.fixture
def port():
    """A port that this test holds and never answers on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def server(port):
    return {"host": "127.0.0.1", "port": port, "security": "none", "username": "ap", "password": "old"}


@pytest.fixture
def change_key(settings, admin):
    """Changes the key, and returns an admin's new session."""

    def change():
        settings.SECRET_KEY = "another"
        return signed_in(admin)

    return change


def resubmit(client, path, field, **values):
    """Post the form that holds `field`, with only these values typed."""
    shown = form_values(client.get(path), f"//form[.//*[@name='{field}']]")
    return client.post(path, shown | values)


def test_reading_raises_and_saving_keeps_the_secret_for_the_old_key(settings, change_key, server):
    old_key = settings.SECRET_KEY
    Mailbox.objects.create(**server)
    change_key()

    mailbox = Mailbox.objects.get()
    with pytest.raises(SecretKeyError, match=f"mailbox's password .* {CAUSE}"):
        _ = mailbox.password
    assert mailbox.client_secret == ""
    mailbox.save()

    settings.SECRET_KEY = old_key
    assert Mailbox.objects.get().password == "old"


def test_a_mailbox_reports_the_cause_and_takes_a_new_password(change_key, server):
    mailbox = Mailbox.objects.create(**server)
    client = change_key()

    mailboxes.poll(mailbox_id=mailbox.pk)
    assert CAUSE in text(client.get(url("mailboxes")))
    assert CAUSE in said(client.post(url("test_mailbox", mailbox)))[0]

    Mailbox.objects.update(enabled=False)
    assert CAUSE in text(resubmit(client, url("mailbox", mailbox), "host"))
    assert resubmit(client, url("mailbox", mailbox), "host", password="new").status_code == 302
    assert Mailbox.objects.get().password == "new"


def test_an_oauth_mailbox_takes_a_new_client_secret_and_drops_its_tokens(change_key, server, port):
    oauth = {"sign_in": "google", "client_id": "app", "client_secret": "old", "refresh_token": "old"}
    mailbox = Mailbox.objects.create(
        **server, **oauth, access_token="old", authority=f"http://127.0.0.1:{port}"
    )
    client = change_key()

    mailboxes.poll(mailbox_id=mailbox.pk)
    assert Mailbox.objects.get().last_error
    assert CAUSE in text(client.get(url("mailbox_sign_in", mailbox), follow=True))
    assert CAUSE in text(resubmit(client, url("mailbox", mailbox), "host"))
    assert resubmit(client, url("mailbox", mailbox), "host", client_secret="new").status_code == 302
    assert Mailbox.objects.values_list("client_secret", "refresh_token", "access_token").get() == (
        "new",
        "",
        "",
    )


def test_outgoing_mail_reports_the_cause_and_takes_a_new_password(change_key, server):
    OutgoingServer.objects.create(**server, sender="ap@example.com")
    make_user("ana", "manager", email="ana@example.com")
    client = change_key()

    invoice_in("awaiting_approval")
    email_outbox.send_due()
    assert CAUSE in Delivery.objects.first().last_error

    OutgoingServer.objects.update(enabled=False)
    assert CAUSE in text(resubmit(client, url("outgoing_mail"), "host"))
    assert resubmit(client, url("outgoing_mail"), "host", password="new").status_code == 302
    assert OutgoingServer.load().password == "new"


def test_a_webhook_reports_the_cause_and_takes_a_new_address_and_secret(change_key, settings, port):
    settings.WEBHOOK_PRIVATE_ADDRESSES = True
    address = f"http://127.0.0.1:{port}/hook"
    webhook = Webhook.objects.create(
        name="ERP", url=address, secret="old", old_secret="older", states=["awaiting_approval"]
    )
    client = change_key()

    invoice_in("awaiting_approval")
    webhook_deliveries.send_due()
    assert CAUSE in text(client.get(url("webhook", webhook)))

    assert resubmit(client, url("edit_webhook", webhook), "url", url=address).status_code == 302
    shown = text(client.post(url("rotate_webhook_secret", webhook), {"keep_old": "on"}))
    webhook = Webhook.objects.get()
    assert (webhook.url, webhook.signing_secrets) == (address, [webhook.secret])
    assert webhook.secret in shown


def test_an_invoice_goes_to_review_without_the_model_which_takes_a_new_key(change_key, port):
    ModelEndpoint.objects.create(
        enabled=True, base_url=f"http://127.0.0.1:{port}/v1", model="small", api_key="old"
    )
    client = change_key()

    reading = reading_of(bill := make_bill())
    del reading.fields["total"]
    invoice = screened(bill, reading=reading)
    assert invoice.state == "needs_review"
    assert CAUSE in invoice.events.get(action="ask_model").note

    assert CAUSE in text(resubmit(client, url("model_settings"), "api_key"))
    assert resubmit(client, url("model_settings"), "api_key", api_key="new").status_code == 302
    assert ModelEndpoint.load().api_key == "new"


def test_an_encrypted_invoice_asks_for_its_password_again(change_key, admin):
    invoice = process(
        receive(text_pdf("INVOICE", "Invoice number: 4711", "Total: EUR 9.00", password="sesame"))
    )
    failures.retry(invoice_id=invoice.pk, actor=admin, password="sesame")
    client = change_key()

    assert process(invoice).failure_reason == "encrypted"
    assert "Enter password" in text(client.get(url("invoice", invoice)))
    client.post(url("unlock", invoice), {"password": "sesame"})
    assert process(invoice).state == "needs_review"


def test_sign_in_says_to_use_a_recovery_code(change_key, reviewer):
    recovery_codes = give_second_factor(reviewer)
    change_key()

    client = sign_in("reviewer").client
    assert CAUSE in text(enter_code(client, code()))
    assert is_signed_in(enter_code(client, recovery_codes[0]).client)
