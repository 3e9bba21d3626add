"""Every mail and every attachment has a recorded outcome."""

import io
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.mail import unpacking
from reviews.mail.unpacking import looks_like_mail, unpack
from reviews.models import Invoice, Mail, Source
from reviews.services import intake
from tests.support.bills import text_pdf
from tests.support.servers import make_mail

PDF = text_pdf("Invoice")
LOGO = b"\x89PNG\r\n\x1a\n" + bytes(100)


def receive(raw):
    return intake.receive(file=io.BytesIO(raw), name="mail.eml", source=Source.UPLOAD)


def editable(raw):
    return message_from_bytes(raw, policy=policy.default)


def taken(raw):
    return [part.data for part in unpack(raw).parts if not part.ignored_because]


def test_a_pdf_is_found_by_its_content_and_the_rest_is_recorded_as_ignored(db):
    raw = make_mail({"scan.dat": PDF, "logo.png": LOGO, "terms.docx": b"PK\x03\x04"}, subject="März")
    (invoice,) = receive(raw).invoices
    mail = invoice.mail
    assert (mail.subject, mail.sender, mail.document.read()) == ("März", "accounts@northwind.example", raw)
    assert invoice.document.read() == PDF
    outcomes = [(part.outcome, bool(part.reason)) for part in mail.parts.all()]
    assert outcomes == [("invoice", False), ("ignored", True), ("ignored", True)]


def test_an_inline_pdf_without_a_name_is_found():
    message = EmailMessage()
    message.set_content(PDF, maintype="text", subtype="plain", disposition="inline")
    assert taken(message.as_bytes()) == [PDF]


def test_a_pdf_in_a_forwarded_mail_is_found():
    outer = editable(make_mail())
    outer.add_attachment(editable(make_mail({"a.pdf": PDF})))
    assert taken(outer.as_bytes()) == [PDF]


def test_a_broken_pdf_is_taken_so_that_its_failure_is_seen():
    assert taken(make_mail({"invoice.PDF": b"oops"})) == [b"oops"]


@pytest.mark.parametrize(
    ("subtype", "body"),
    [
        ("html", "<!-- template --><div>Hello</div>"),
        ("html", '<div xmlns="http://www.w3.org/1999/xhtml">Hello</div>'),
        ("plain", "Our files start with %PDF-1.7 these days."),
    ],
)
def test_the_text_of_a_mail_is_never_taken_for_an_invoice(subtype, body):
    message = editable(make_mail())
    message.set_content(body, subtype=subtype)
    assert unpack(message.as_bytes()).parts == ()


def test_a_mail_without_an_invoice_becomes_a_task_for_the_reviewers(reviewer):
    assert receive(make_mail()).problem == Mail.objects.get().problem == "No invoice was attached."
    assert reviewer.notices.get().path == Mail.objects.get().get_absolute_url()


def test_the_same_mail_again_makes_no_second_invoice(db):
    raw = make_mail({"a.pdf": PDF})
    receive(raw)
    assert "received before" in receive(raw).problem
    assert Invoice.objects.count() == 1


def test_a_mail_past_a_limit_is_kept_and_says_which(db, monkeypatch):
    crowded = make_mail({f"{number}.pdf": b"x" for number in range(unpacking.MAX_PARTS + 1)})
    assert "more than 200 attachments" in receive(crowded).problem
    monkeypatch.setattr(intake, "MAX_MAIL_BYTES", 10)
    assert "larger than" in receive(make_mail({"a.pdf": PDF})).problem
    assert (Mail.objects.count(), Invoice.objects.count()) == (2, 0)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (b"Our invoice", b"\xff\xfe =?utf-8?q?a=00b?= " + b"x" * 900),
        (b"accounts@northwind.example", b'"<@>: ;, =?nonsense?b?!?='),
        (b'filename="a.pdf"', b"filename*=nonsense''%FF%00.pdf"),
        (b'filename="a.pdf"', b"filename*"),
        (b"application/octet-stream", b"application/octet-stream; name*"),
    ],
    ids=["subject", "sender", "file name", "cut-off file name", "cut-off type"],
)
def test_a_malformed_header_does_not_cost_the_invoice(db, usual, odd):
    (invoice,) = receive(make_mail({"a.pdf": PDF}).replace(usual, odd)).invoices
    assert invoice.document.read() == PDF


def test_only_a_mail_looks_like_one():
    assert looks_like_mail(make_mail())
    assert looks_like_mail(b"\xef\xbb\xbf" + make_mail())
    assert not any(map(looks_like_mail, [b"", PDF, b"Date: today\nTotal: 5\n"]))


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.integers(0, 900), st.binary(max_size=20))
def test_a_damaged_mail_gives_an_invoice_or_a_problem(position, damage):
    raw = make_mail({"a.pdf": PDF})
    unpacked = unpack(raw[:position] + damage + raw[position + len(damage) :])
    assert bool(unpacked.problem) != any(not part.ignored_because for part in unpacked.parts)
