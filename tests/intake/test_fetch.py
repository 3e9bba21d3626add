"""Fetching mail from a real IMAP server."""

import socket
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from unittest import mock

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.utils import timezone

from reviews.audit.models import Event
from reviews.core.errors import NotPermittedError, RefusedError
from reviews.core.mail_server import MailServerError
from reviews.core.retry import MAX_ATTEMPTS
from reviews.intake.mail import imap
from reviews.intake.models import Mail, Mailbox
from reviews.intake.services import intake, mailboxes
from reviews.invoices.models import Invoice
from tests.support.bills import text_pdf
from tests.support.machine import LOOPBACK, free_port
from tests.support.people import the
from tests.support.servers import make_mail

pytestmark = pytest.mark.django_db


def mail(name):
    return make_mail({name: text_pdf(name)})


def add_mailbox(dovecot, role="admin", **changes):
    return mailboxes.save(mailbox_id=None, values=dovecot.values(**changes), actor=the(role))


def poll():
    """The names of all invoices, after a poll that has fallen due."""
    Mailbox.objects.update(poll_due_at=timezone.now())
    mailboxes.poll(mailbox_id=Mailbox.objects.get().pk)
    return [invoice.file_name for invoice in Invoice.objects.all()]


def test_mail_is_fetched_once_kept_exactly_and_left_on_the_server(dovecot):
    add_mailbox(dovecot)
    assert poll() == []
    first = mail("a.pdf")
    dovecot.deliver(first, make_mail(), mail("b.pdf"))
    assert poll() == ["a.pdf", "b.pdf"]
    assert Invoice.objects.first().mail.document.read() == first
    with mock.patch.object(imap.ImapFolder, "fetch") as fetch:
        poll()
    fetch.assert_not_called()
    with dovecot.client() as client:
        client.select()
        assert client.search(None, "SEEN") == ("OK", [b"1 2 3"])


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_the_certificate_and_its_name_are_checked(dovecot, certificate, monkeypatch, security):
    place = {"security": security, "port": dovecot.tls_port if security == "tls" else dovecot.port}
    with pytest.raises(RefusedError, match="cannot be trusted"):
        add_mailbox(dovecot, **place)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with pytest.raises(RefusedError, match="cannot be trusted"):
        add_mailbox(dovecot, host="localhost", **place)
    add_mailbox(dovecot, **place)
    dovecot.deliver(mail("a.pdf"))
    assert poll() == ["a.pdf"]


def test_a_mailbox_that_does_not_work_is_refused_with_the_cause(dovecot):
    for mistake, cause in [
        ({"password": "wrong"}, "refused the user name or password"),
        ({"password": "fälsch"}, "refused the user name or password"),
        ({"folder": "Nowhere"}, "“Nowhere” cannot be opened"),
        ({"move_to": "Nowhere"}, "no folder “Nowhere”"),
        ({"move_to": "INBOX"}, "must differ from the folder"),
        ({"folder": "inbox", "move_to": "INBOX"}, "must differ from the folder"),
        ({"port": free_port()}, "refused the connection"),
        ({"security": "tls"}, "No encrypted connection"),
    ]:
        with pytest.raises(RefusedError, match=cause):
            add_mailbox(dovecot, **mistake)
    with pytest.raises(NotPermittedError):
        add_mailbox(dovecot, "reviewer")
    assert not Mailbox.objects.exists()


def test_only_a_server_on_this_machine_may_go_without_encryption():
    Mailbox(host="127.0.0.1", security="none").clean()
    with pytest.raises(ValidationError, match="on this machine"):
        Mailbox(host="mail.example.com", security="none").clean()


def test_an_expired_password_gives_one_alert_and_then_catches_up(dovecot, admin):
    add_mailbox(dovecot)
    dovecot.deliver(mail("a.pdf"))
    poll()
    Mailbox.objects.update(password="expired")
    dovecot.deliver(mail("b.pdf"))
    assert poll() == poll() == ["a.pdf"]
    assert "password" in Mailbox.objects.get().last_error
    assert admin.notices.count() == 1
    Mailbox.objects.update(password=dovecot.password)
    assert (poll(), Mailbox.objects.get().last_error) == (["a.pdf", "b.pdf"], "")
    assert not Event.objects.filter(text__contains=dovecot.password).exists()


def test_a_recreated_folder_gives_its_new_mail_and_no_second_invoice(dovecot):
    old = [mail("a.pdf"), mail("b.pdf")]
    with dovecot.client() as client:
        client.create("Bills")
    add_mailbox(dovecot, folder="Bills")
    dovecot.deliver(*old, folder="Bills")
    poll()
    with dovecot.client() as client:
        client.delete("Bills")
        client.create("Bills")
    dovecot.deliver(mail("c.pdf"), *old, folder="Bills")
    assert poll() == ["a.pdf", "b.pdf", "c.pdf"]


def test_mail_from_before_the_start_date_is_left_alone(dovecot):
    add_mailbox(dovecot, start_date=date(2020, 3, 1))
    dovecot.deliver(mail("old.pdf"), on=datetime(2020, 2, 1, tzinfo=UTC))
    dovecot.deliver(mail("new.pdf"))
    assert poll() == ["new.pdf"]


@pytest.mark.parametrize(
    ("fault", "shown"),
    [(OSError(28, "No space left"), "No space left"), (ValueError("private"), "ValueError")],
)
def test_mail_that_cannot_be_stored_is_reported_and_fetched_again(dovecot, admin, fault, shown):
    add_mailbox(dovecot)
    dovecot.deliver(mail("a.pdf"))
    with mock.patch.object(intake, "receive_from_mailbox", side_effect=fault):
        assert poll() == []
    assert shown in admin.notices.get().event.note
    assert poll() == ["a.pdf"]


def seen(dovecot, folder="INBOX"):
    with dovecot.client() as client:
        client.select(folder)
        return len(client.search(None, "SEEN")[1][0].split()), len(client.search(None, "ALL")[1][0].split())


@contextmanager
def relay_that_cuts(port, *, after):
    """A port that passes one connection on to `port`, and cuts it once `after` bytes have come back."""

    def pump(source, target, room):
        with suppress(OSError):
            while room > 0 and (data := source.recv(min(room, 4096))):
                target.sendall(data)
                room -= len(data)
            target.shutdown(socket.SHUT_RDWR)

    def serve():
        with listener.accept()[0] as near, socket.create_connection((LOOPBACK, port)) as far:
            upward = threading.Thread(target=pump, args=(near, far, 10**9))
            upward.start()
            pump(far, near, after)
            upward.join()

    with socket.create_server((LOOPBACK, 0)) as listener:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield listener.getsockname()[1]
        thread.join(10)


def test_a_connection_cut_in_mid_fetch_stores_no_half_mail_and_loses_none(dovecot):
    add_mailbox(dovecot)
    large = make_mail({"b.pdf": text_pdf("b"), "padding.bin": bytes(range(256)) * 800})
    dovecot.deliver(mail("a.pdf"), large, mail("c.pdf"))
    with relay_that_cuts(dovecot.port, after=100_000) as port:
        Mailbox.objects.update(port=port)
        assert poll() == ["a.pdf"]
    assert "broke off" in Mailbox.objects.get().last_error
    assert seen(dovecot) == (1, 3)
    Mailbox.objects.update(port=dovecot.port)
    with mock.patch.object(imap, "CHUNK_BYTES", len(large) // 2):
        assert poll() == ["a.pdf", "b.pdf", "c.pdf"]
    assert Invoice.objects.get(file_name="b.pdf").mail.document.read() == large


def test_a_crash_between_storing_and_marking_ends_with_one_invoice_and_the_mail_moved(dovecot):
    with dovecot.client() as client:
        client.create("Done")
    add_mailbox(dovecot, move_to="Done")
    dovecot.deliver(mail("a.pdf"), mail("b.pdf"))
    with (
        mock.patch.object(imap.ImapFolder, "mark_read_and_move", side_effect=SystemExit),
        pytest.raises(SystemExit),
    ):
        poll()
    assert (Invoice.objects.count(), seen(dovecot)) == (1, (0, 2))
    assert poll() == ["a.pdf", "b.pdf"]
    assert (seen(dovecot), seen(dovecot, "Done")) == ((0, 0), (2, 2))


@pytest.mark.django_db(transaction=True)
def test_two_pollers_that_hold_the_same_mail_make_each_invoice_once(dovecot):
    mailbox, names = add_mailbox(dovecot), ["a.pdf", "b.pdf", "c.pdf"]
    dovecot.deliver(*map(mail, names))
    both_hold_it, receive = threading.Barrier(2, timeout=30), intake.receive_from_mailbox

    def receive_together(**arguments):
        both_hold_it.wait()
        return receive(**arguments)

    def poller():
        mailboxes.poll(mailbox_id=mailbox.pk)
        connection.close()

    claim_has_lapsed = mock.patch.object(mailboxes, "due_mailboxes", Mailbox.objects.all)
    with claim_has_lapsed, mock.patch.object(intake, "receive_from_mailbox", receive_together):
        threads = [threading.Thread(target=poller) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert Event.objects.filter(action="receive_mail_again").count() == 3
    assert (Mailbox.objects.get().last_error, poll()) == ("", names)


def test_a_mail_that_can_never_be_fetched_becomes_a_task_and_the_rest_come_in(dovecot):
    add_mailbox(dovecot)
    dovecot.deliver(make_mail({"bad.pdf": text_pdf("x")}, subject="Stuck"), mail("b.pdf"))
    fetch = imap.ImapFolder.fetch

    def refuse_the_first(folder, uid, file):
        if b"Stuck" in folder.headers(uid):
            raise MailServerError("No.")
        return fetch(folder, uid, file)

    with mock.patch.object(imap.ImapFolder, "fetch", refuse_the_first):
        assert [poll() for _ in range(MAX_ATTEMPTS + 1)] == [[]] * MAX_ATTEMPTS + [["b.pdf"]]
    assert Mail.objects.tasks().get().subject == "Stuck"
    assert seen(dovecot) == (1, 2)
