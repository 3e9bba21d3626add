"""Files that the real reader cannot use fail with a plain reason, keep their bytes and hold up no other."""

from datetime import date
from decimal import Decimal

import pytest

from reviews.core.errors import RefusedError
from reviews.intake.services import mailroom
from reviews.invoices.models import Invoice, StoredReading
from reviews.invoices.services import documents
from reviews.processing.services import failures
from tests.support.bills import SELLER, make_pdf, text_pdf
from tests.support.invoices import codes, correct, fresh, process, receive, submit

pytestmark = pytest.mark.django_db

LOCKED = (
    "Northwind Paper Ltd",
    "INVOICE",
    "Invoice number: 4711",
    "Invoice date: 14 March 2026",
    "Total: EUR 120.00",
)
BAD_FILES = {
    "empty": (lambda: b"", "unreadable", "empty"),
    "cut off": (lambda: make_pdf()[:3000], "unreadable", "cut off"),
    "no document": (lambda: bytes(range(256)) * 4, "unreadable", "PDF"),
    "encrypted": (lambda: text_pdf(*LOCKED, password="sesame"), "encrypted", "password"),
    "too many bytes": (lambda: b"%PDF-" + bytes(documents.LIMITS.file_bytes), "too_large", "25 MB"),
    "too many pages": (lambda: text_pdf("Page", pages=documents.LIMITS.pages + 1), "too_large", "100"),
    "a quote": (lambda: make_pdf(kind="quote"), "not_an_invoice", "not an invoice"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_fails_with_a_plain_reason_and_holds_up_no_other(name, admin):
    make, reason, words = BAD_FILES[name]
    data = make()
    bad, good = receive(data), receive(make_pdf())
    bad, good = process(bad), process(good)
    assert (bad.state, bad.failure_reason) == ("failed", reason)
    assert words in bad.failure_message
    assert bad.document.read() == data
    assert admin.notices.get().path == bad.get_absolute_url()
    assert (good.state, good.total) == ("needs_review", 120)


def test_a_real_reading_has_a_confidence_a_position_and_a_version():
    invoice = process(receive(make_pdf()))
    total = StoredReading.objects.get(invoice=invoice).result.fields["total"]
    assert (total.value, total.page) == ("120.00", 1)
    assert 0 < total.confidence <= 1
    assert 0 < total.box.left < total.box.right < 1
    assert invoice.reader_version


def test_the_same_bad_file_again_closes_itself():
    first, second = process(receive(b"")), process(receive(b""))
    assert second.duplicate_of == first
    assert list(Invoice.objects.open_failures()) == [first]


def test_an_admin_unlocks_an_encrypted_file_and_the_password_stays_secret(admin):
    invoice = process(receive(text_pdf(*LOCKED, password="sesame")))
    with pytest.raises(RefusedError, match="password"):
        failures.retry(invoice_id=invoice.pk, actor=admin)
    failures.retry(invoice_id=invoice.pk, actor=admin, password="barley")
    assert process(invoice).failure_reason == "encrypted"
    failures.retry(invoice_id=invoice.pk, actor=admin, password="sesame")
    invoice = process(invoice)
    assert (invoice.state, invoice.total) == ("needs_review", 120)
    with documents.page_image(invoice=invoice, number=1) as image:
        assert image.read(4) == b"RIFF"
    assert not invoice.events.filter(text__contains="sesame").exists()
    assert not Invoice.objects.extra(where=["file_password = 'sesame'"]).exists()


def test_an_unreadable_invoice_is_reopened_with_a_note_and_keyed_by_hand(admin, supplier):
    invoice = process(receive(b"smudge"))
    failures.close(invoice_id=invoice.pk, actor=admin)
    with pytest.raises(RefusedError, match="closed already"):
        failures.close(invoice_id=invoice.pk, actor=admin)
    with pytest.raises(RefusedError, match="Write a note"):
        failures.reopen(invoice_id=invoice.pk, actor=admin)
    failures.reopen(invoice_id=invoice.pk, actor=admin, note="We have it on paper.")
    assert "missing_field" in codes(invoice)
    keyed = {"invoice_number": "7", "invoice_date": date(2026, 3, 1), "currency": "EUR", "total": Decimal(5)}
    invoice = submit(correct(fresh(invoice), supplier_name=SELLER.name, po_number="PO-1", **keyed))
    assert (invoice.state, invoice.failure_reason, invoice.closed_at) == ("awaiting_approval", "", None)


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("../../a.pdf", "a.pdf"),
        ("C:\\Scans\\a.pdf", "a.pdf"),
        ("a\x00\udcff\n.pdf", "a .pdf"),
        ("", "unnamed"),
    ],
    ids=["path", "windows path", "control characters", "none"],
)
def test_a_file_name_is_only_ever_a_label(sent, kept, settings):
    invoice = receive(b"x", name=sent)
    stored = settings.MEDIA_ROOT / invoice.document.storage_name
    assert (invoice.file_name, stored.name) == (kept, invoice.document.sha256)
    assert stored.stat().st_mode & 0o077 == 0


def test_a_file_that_was_split_cannot_be_retried_beside_its_parts(admin):
    whole = process(receive(text_pdf("Quotation", "Quotation number: 12", pages=2)))
    assert whole.failure_reason == "not_an_invoice"
    mailroom.split(invoice_id=whole.pk, revision=whole.revision, starts=[2], actor=admin)
    with pytest.raises(RefusedError, match="Only a technical failure"):
        failures.retry(invoice_id=whole.pk, actor=admin)
