"""A notice is emailed once. An email that may have been sent is repeated only by an admin."""

import threading
from unittest import mock

import pytest
from django.utils import timezone

from reviews.core.errors import RefusedError
from reviews.core.mail_server import MailServerError
from reviews.intake.models import OutgoingServer
from reviews.invoices.services import leases
from reviews.notifications import smtp as protocol
from reviews.notifications.models import Delivery
from reviews.notifications.services import email_outbox
from tests.support.bills import IBAN
from tests.support.invoices import invoice_in
from tests.support.machine import free_port


@pytest.fixture
def delivery(smtp, supplier, admin, manager):
    email_outbox.save_server(values=smtp.values(), actor=admin)
    invoice_in("awaiting_approval")
    return Delivery.objects.get()


def deliver(delivery):
    """Make the delivery due, run the sweeper and a worker, and return its status."""
    Delivery.objects.update(due_at=timezone.now())
    email_outbox.mark_interrupted_sends()
    email_outbox.send_due()
    return Delivery.objects.get(pk=delivery.pk).status


def test_a_notice_is_mailed_once_with_a_link_and_no_account_number(smtp, delivery, admin):
    assert deliver(delivery) == deliver(delivery) == "sent"
    (mail,) = smtp.mails
    assert (mail["To"], mail["Auto-Submitted"]) == ("manager@example.com", "auto-generated")
    assert f"/approvals/{delivery.event.invoice_id}/" in mail.get_content()
    assert IBAN not in mail.get_content()
    with pytest.raises(RefusedError):
        email_outbox.send_again(delivery_id=delivery.pk, actor=admin)


def test_without_a_server_people_are_told_in_the_app_only(manager):
    invoice_in("awaiting_approval")
    assert (manager.notices.count(), Delivery.objects.count()) == (1, 0)


def test_an_email_that_may_have_been_sent_is_repeated_only_by_an_admin(smtp, delivery, admin):
    smtp.hangs_up = True
    assert deliver(delivery) == deliver(delivery) == "unknown"
    assert len(smtp.mails) == 1
    smtp.hangs_up = False
    email_outbox.send_again(delivery_id=delivery.pk, actor=admin)
    assert deliver(delivery) == "sent"
    assert smtp.mails[0]["Message-ID"] == smtp.mails[1]["Message-ID"]


def test_the_mail_of_a_worker_that_died_while_sending_is_not_repeated(smtp, delivery):
    with mock.patch.object(protocol, "send", side_effect=SystemExit), pytest.raises(SystemExit):
        deliver(delivery)
    assert (deliver(delivery), smtp.mails) == ("unknown", [])


@pytest.mark.parametrize(
    ("reply", "statuses"), [("451 Later", ["pending", "pending", "failed"]), ("550 Never", ["failed"] * 3)]
)
def test_only_a_temporary_refusal_is_retried_and_only_twice(smtp, delivery, reply, statuses):
    smtp.reply = reply
    assert [deliver(delivery) for _ in statuses] == statuses


def test_a_server_that_was_down_gets_the_mail_when_it_is_back(smtp, delivery):
    OutgoingServer.objects.update(port=free_port())
    assert deliver(delivery) == "pending"
    OutgoingServer.objects.update(port=smtp.port)
    assert (deliver(delivery), len(smtp.mails)) == ("sent", 1)


def test_a_server_is_saved_only_if_it_is_trusted_and_accepts_the_login(smtp, admin, certificate, monkeypatch):
    def save(**changes):
        email_outbox.save_server(values=smtp.values(security="starttls", **changes), actor=admin)

    with pytest.raises(RefusedError, match="cannot be trusted"):
        save()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    for password in ("wrong", "fälsch"):
        with pytest.raises(RefusedError, match="user name or password"):
            save(username="us", password=password)
    save()
    assert OutgoingServer.load().is_usable


def test_a_mail_that_another_worker_has_tried_meanwhile_is_left_alone(smtp, delivery):
    invoice_in("awaiting_approval")

    def overtaken(*arguments, send=protocol.send):
        with mock.patch.object(protocol, "send", side_effect=MailServerError("Later.")):
            email_outbox.send_due()
        send(*arguments)

    with mock.patch.object(protocol, "send", overtaken):
        email_outbox.send_due()
    rows = Delivery.objects.order_by("pk").values_list("status", "attempts")
    assert (list(rows), len(smtp.mails)) == ([("sent", 1), ("pending", 1)], 1)


def test_a_batch_ends_on_time_and_the_next_sends_the_rest(smtp, delivery):
    invoice_in("awaiting_approval")
    with mock.patch.object(email_outbox, "time") as clock:
        clock.monotonic.side_effect = [0, 0, email_outbox.BATCH_SECONDS]
        email_outbox.send_due()
    assert [mail["Message-ID"] for mail in smtp.mails] == [f"<{delivery.key}@example.com>"]
    email_outbox.send_due()
    assert len(smtp.mails) == 2


def test_a_worker_that_is_told_to_stop_starts_no_more_mail(smtp, delivery, monkeypatch):
    invoice_in("awaiting_approval")
    monkeypatch.setattr(leases, "stopping", threading.Event())
    with mock.patch.object(protocol, "send", side_effect=lambda *arguments: leases.stopping.set()):
        email_outbox.send_due()
    assert list(Delivery.objects.order_by("pk").values_list("status", flat=True)) == ["sent", "pending"]
