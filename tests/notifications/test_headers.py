"""No text that a user or a document supplies changes the headers or the structure of what is sent."""

import io
from email import message_from_bytes, policy
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reviews.core.errors import RefusedError
from reviews.intake.services import intake
from reviews.invoices.models import Source
from reviews.notifications import smtp as sending
from reviews.notifications.models import Delivery
from reviews.notifications.services import email_outbox, supplier_emails
from tests.support.bills import make_bill, text_pdf
from tests.support.invoices import screened
from tests.support.pages import signed_in, url

ATTACK = "=?utf-8?q?1=0D=0AReply-To:x@y.example=0D=0A=0D=0AHello?="
USUAL = {
    *("From", "To", "Subject", "Date", "Message-ID", "Auto-Submitted"),
    *("Content-Type", "Content-Transfer-Encoding", "MIME-Version"),
}
SCRAPS = [
    *(ATTACK, "=?utf-8?b?DQpCY2M6IHhAeS5leGFtcGxl?=", "=?", "?=", "utf-8?q?", "=0A", "Bcc: x@y.example"),
    *("\r\n", "\n", "\r", "\x0b", "\x0c", "\x1c", "\x85", "\u2028", "\u2029", "\0", "\ud800", " ", "\t"),
    *("Möwe", "x" * 70, "--boundary", ".", ",", '"', "<", ">", "@", "&cc=", "a@b.example"),
]
texts = st.lists(st.sampled_from(SCRAPS) | st.text(max_size=5), max_size=8).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def on_the_wire(**parts):
    usual = {"sender": "ap@example.com", "recipient": "to@example.com", "subject": "", "body": "", "key": "k"}
    message = sending.compose(**usual | parts)
    raw = message.as_bytes(policy=message.policy.clone(linesep="\r\n", utf8=True))
    return message_from_bytes(raw, policy=policy.default)


def letters_of(text):
    return [char for char in text if char.isalnum()]


@seeded
@given(subject=texts, body=texts, in_reply_to=texts)
@example(subject=f"Northwind {ATTACK} needs your approval", body="Text", in_reply_to="")
def test_no_text_changes_the_headers_of_a_mail(subject, body, in_reply_to):
    mail = on_the_wire(subject=subject, body=body, in_reply_to=in_reply_to)
    assert sorted(set(mail.keys()) - {"In-Reply-To", "References"}) == sorted(USUAL)
    assert (len(mail.keys()), mail.defects) == (len(set(mail.keys())), [])
    assert (mail["To"], mail.get_content_type()) == ("to@example.com", "text/plain")
    assert len(mail["Subject"].splitlines()) <= 1
    assert letters_of(mail["Subject"]) == letters_of(subject)
    assert letters_of(mail.get_content()) == letters_of(body)


@seeded
@given(local_part=texts)
@example(local_part=ATTACK.replace("@", "=40").replace(":", "=3A"))
def test_an_address_is_used_as_it_stands_or_refused(local_part):
    address = f"{local_part}@example.com"
    if not sending.is_plain_address(address):
        with pytest.raises(sending.RefusedMailError):
            on_the_wire(recipient=address)
        return
    headers = dict(on_the_wire(recipient=address).raw_items())
    assert (set(headers), headers["To"].encode(errors="surrogateescape").strip()) == (USUAL, address.encode())


@seeded
@given(recipient=texts, subject=texts, body=texts)
def test_no_text_adds_a_field_or_a_recipient_to_a_draft_link(recipient, subject, body):
    link = urlsplit(sending.mailto(recipient=recipient, subject=subject, body=body))
    fields = parse_qs(link.query, keep_blank_values=True)
    assert (list(fields), link.fragment) == (["subject", "body"], "")
    assert unquote(link.path).count("@") <= 1
    assert "=?" not in fields["subject"][0]
    assert len(fields["subject"][0].splitlines()) <= 1


@pytest.mark.django_db
def test_an_invoice_number_stays_text_in_the_managers_mail_and_in_a_supplier_email(
    smtp, admin, manager, reviewer
):
    email_outbox.save_server(values=smtp.values(), actor=admin)
    invoice = screened(make_bill(), invoice_number=ATTACK, unsure=["total"])
    draft = supplier_emails.draft_email(about=invoice, purpose="resend", actor=reviewer)
    supplier_emails.send(
        about=invoice, email=supplier_emails.SupplierEmail("a@b.example", draft.subject, "Hi"), actor=reviewer
    )
    with pytest.raises(RefusedError, match="plain email address"):
        supplier_emails.send(
            about=invoice, email=supplier_emails.SupplierEmail(f"{ATTACK}@b.example", "", ""), actor=reviewer
        )
    screened(make_bill(), invoice_number=f"2{ATTACK}")
    email_outbox.send_due()
    assert {delivery.status for delivery in Delivery.objects.all()} == {"sent"}
    assert [(ATTACK in mail["Subject"], mail["Reply-To"]) for mail in smtp.mails] == [(True, None)] * len(
        smtp.mails
    )
    assert "a@b.example" in [mail["To"] for mail in smtp.mails]


@pytest.mark.parametrize("name", ['a"; x="y.pdf', "a\r\nSet-Cookie: b.pdf", "a\u2028b\n", "a\u202efdp.exe"])
def test_a_file_name_stays_one_value_in_a_download(company, name):
    (invoice,) = intake.receive(file=io.BytesIO(text_pdf("a")), name=name, source=Source.UPLOAD).invoices
    response = signed_in("reviewer").get(url("original", invoice))
    response.close()
    header = policy.default.header_factory("Content-Disposition", response["Content-Disposition"])
    assert dict(header.params) == {"filename": invoice.file_name}
    assert invoice.file_name.isprintable()
