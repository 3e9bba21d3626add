"""Finished files in the watched folder are received once, and then moved aside."""

from importlib import import_module
from unittest import mock

import pytest
from django.apps import apps

from reviews.intake.models import KeyedUpload
from reviews.intake.services import folder, idempotency
from reviews.invoices.models import Invoice
from tests.support.bills import make_pdf
from tests.support.servers import make_mail


@pytest.fixture
def inbox(db, settings, monkeypatch):
    monkeypatch.setattr(folder, "QUIET_SECONDS", -1)
    settings.WATCHED_FOLDER.mkdir()
    return settings.WATCHED_FOLDER


def scan():
    folder.scan()
    return [invoice.file_name for invoice in Invoice.objects.all()]


def test_files_and_mails_are_received_once_from_any_depth(inbox):
    (inbox / "march").mkdir()
    (inbox / "a.pdf").write_bytes(make_pdf())
    (inbox / "march" / "b.eml").write_bytes(make_mail({"b.pdf": make_pdf()}))
    assert scan() == scan() == ["a.pdf", "b.pdf"]
    assert sorted(path.name for path in (inbox / "received").iterdir()) == ["a.pdf", "b.eml"]
    assert {invoice.source for invoice in Invoice.objects.all()} == {"folder"}


def test_a_name_that_is_used_again_overwrites_nothing(inbox):
    files = {make_pdf(), make_pdf()}
    for data in files:
        (inbox / "scan.pdf").write_bytes(data)
        scan()
    assert {path.read_bytes() for path in (inbox / "received").iterdir()} == files


def test_a_file_that_was_just_written_waits(inbox, monkeypatch):
    monkeypatch.setattr(folder, "QUIET_SECONDS", 600)
    (inbox / "a.pdf").write_bytes(make_pdf())
    assert scan() == []


def test_a_half_written_pdf_waits_but_not_for_ever(inbox, monkeypatch):
    (inbox / "a.pdf").write_bytes(make_pdf()[:2000])
    assert scan() == []
    monkeypatch.setattr(folder, "MAX_WAIT_SECONDS", -1)
    assert scan() == ["a.pdf"]


def test_unfinished_files_hold_up_no_other(inbox, monkeypatch):
    monkeypatch.setattr(folder, "BATCH", 2)
    for name in "abc":
        (inbox / f"{name}.pdf").touch()
    (inbox / "z.pdf").write_bytes(make_pdf())
    assert scan() == ["z.pdf"]


def test_drafts_hidden_files_and_links_are_left_alone(inbox, tmp_path):
    for path in (inbox / "a.pdf.part", inbox / ".a.pdf", inbox / "~$a.pdf", tmp_path / "private.pdf"):
        path.write_bytes(make_pdf())
    (inbox / "link.pdf").symlink_to(tmp_path / "private.pdf")
    (inbox / "linked").symlink_to(tmp_path)
    assert scan() == []


def test_a_file_that_a_crashed_scan_had_taken_is_not_lost(inbox):
    (inbox / "a.pdf").write_bytes(make_pdf())
    with mock.patch.object(idempotency, "receive_once", side_effect=SystemExit), pytest.raises(SystemExit):
        scan()
    assert scan() == ["a.pdf"]


def test_a_file_that_cannot_be_stored_holds_up_no_other_and_is_tried_again(inbox):
    def all_but_the_first(*, name, receive=idempotency.receive_once, **rest):
        if name == "a.pdf":
            raise OSError(27, "File too large")
        return receive(name=name, **rest)

    for name in ("a.pdf", "b.pdf"):
        (inbox / name).write_bytes(make_pdf())
    with mock.patch.object(idempotency, "receive_once", all_but_the_first):
        assert scan() == ["b.pdf"]
    assert scan() == ["b.pdf", "a.pdf"]


@pytest.fixture
def received_but_not_moved(inbox):
    """The file that a scan leaves behind when it crashes just after its commit."""

    def crash_afterwards(receive=idempotency.receive_once, **values):
        receive(**values)
        raise SystemExit

    (inbox / "a.pdf").write_bytes(make_pdf())
    with mock.patch.object(idempotency, "receive_once", crash_afterwards), pytest.raises(SystemExit):
        scan()
    return next(inbox.glob(".taking/*/a.pdf"))


def test_a_file_that_release_0_1_0_had_received_is_not_received_again(received_but_not_moved):
    KeyedUpload.objects.all().delete()  # That release kept the key only in the audit trail.
    import_module("reviews.migrations.0002_payment_terms").copy_folder_claims(apps, None)
    assert (scan(), received_but_not_moved.exists()) == (["a.pdf"], False)


def test_a_file_that_changed_after_a_crash_is_received_as_a_new_one(received_but_not_moved):
    received_but_not_moved.write_bytes(make_pdf())
    assert (scan(), received_but_not_moved.exists()) == (["a.pdf", "a.pdf"], False)
