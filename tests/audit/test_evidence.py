"""Evidence packs and audit checkpoints: what they hold, and how a forgery is detected."""

import csv
import hashlib
import io
import json
import zipfile
from datetime import UTC, date

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reviews.audit import triggers
from reviews.audit.formats import evidence as pack_format
from reviews.audit.formats.checkpoint import Checkpoint
from reviews.audit.formats.evidence import PackError
from reviews.audit.models import AuditHead, Event
from reviews.audit.services import evidence, pack_verification
from reviews.core import chain
from reviews.core.canonical import canonical_text, digest
from reviews.core.errors import NotPermittedError, RefusedError
from reviews.core.periods import Period
from reviews.intake.services import intake
from reviews.invoices.models import Source
from reviews.invoices.services import comments
from tests.support.bills import make_pdf
from tests.support.databases import drop_triggers
from tests.support.invoices import correct, decide, invoice_in, receive, screened, submit
from tests.support.people import the
from tests.support.servers import make_mail


@pytest.fixture
def invoice(db):
    """Misread, corrected and approved, with another invoice's events in between."""
    misread = screened(invoice_number="1NV-1", unsure=["invoice_number"])
    invoice_in("awaiting_approval", number="OTHER-77", currency="USD")
    return decide(submit(correct(misread, invoice_number="INV-1")), note="Agreed by phone.")


@pytest.fixture
def files(invoice):
    return unzipped(pack_of(invoice))


def pack_of(invoice):
    with evidence.pack_for_invoice(invoice=invoice, actor=the("auditor")) as file:
        return file.read()


def pack_of_today():
    period = Period.ending(timezone.now().date(), days=2, zone=UTC)
    with evidence.pack_for_period(period=period, actor=the("auditor")) as file:
        return file.read()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def verify(files, trusted=None):
    return pack_verification.verify(io.BytesIO(zipped(files)), trusted=trusted)


def resealed(files):
    """The pack as a careful forger leaves it: the manifest, the export and the chain all made to fit."""
    manifest, export = json.loads(files["manifest.json"]), json.loads(files["export.json"])
    manifest["files"] = {name: hashlib.sha256(files[name]).hexdigest() for name in manifest["files"]}
    export["data"]["manifest_sha256"] = digest(json.dumps(manifest))
    links = dict(line.split() for line in files["chain.txt"].decode().splitlines())
    for text in [*files["events.jsonl"].decode().splitlines(), canonical_text(export)]:
        links[str(json.loads(text)["number"])] = digest(text)
    running = manifest["after_hash"]
    for text_digest in links.values():
        running = chain.next_hash(running, text_digest)
    return files | {
        "manifest.json": json.dumps(manifest),
        "export.json": canonical_text(export),
        "chain.txt": "".join(f"{number} {text_digest}\n" for number, text_digest in links.items()),
        "head.json": Checkpoint(export["number"], running).as_text(),
    }


def command(*arguments):
    output = io.StringIO()
    call_command("verify_audit", *map(str, arguments), stdout=output)
    return output.getvalue()


def test_a_pack_holds_the_original_the_reading_the_edit_and_the_decision(invoice, files):
    folder = f"invoices/{invoice.pk}"
    history = list(csv.DictReader(io.StringIO(files[f"{folder}/history.csv"].decode("utf-8-sig"))))
    by_action = {row["Action"]: row for row in history}

    assert files[f"{folder}/original.pdf"] == invoice.document.read()
    assert json.loads(files[f"{folder}/reading.json"])["fields"]["invoice_number"]["value"] == "1NV-1"
    assert by_action["correct"]["Changes"] == 'invoice_number: "1NV-1" to "INV-1"'
    assert (by_action["approve"]["Who"], by_action["approve"]["Note"]) == ("manager", "Agreed by phone.")
    assert b'"action":"verify_account"' in files["events.jsonl"]
    assert b"verify_audit --pack" in files["README.txt"]


def test_a_pack_shows_nothing_of_other_invoices(files):
    assert not any(b"OTHER-77" in data for data in files.values())
    assert len(files["chain.txt"].splitlines()) > len(files["events.jsonl"].splitlines()) + 1


def test_a_pack_verifies_without_a_query(files, django_assert_num_queries):
    end = AuditHead.load()
    with django_assert_num_queries(0):
        found = verify(files)
    assert (found.invoices, found.checkpoint) == (1, Checkpoint(end.number, end.hash))


def test_the_command_checks_a_pack_with_no_data_folder(invoice, installation):
    (path := installation.folder / "pack.zip").write_bytes(pack_of(invoice))
    assert installation.run("verify_audit", "--pack", path).stdout.startswith("The pack verifies: 1 invoice ")
    assert not installation.home.exists()


def test_a_period_holds_invoices_in_every_state_and_a_shared_mail_once(db):
    for state in ("received", "needs_review", "paid", "failed"):
        invoice_in(state)
    receive(b"not a document", name="../../=cmd.exe")
    mail = make_mail({"a.pdf": make_pdf(), "b.pdf": make_pdf()})
    intake.receive(file=io.BytesIO(mail), name="two.eml", source=Source.UPLOAD)
    files = unzipped(pack_of_today())

    assert verify(files).invoices == 7
    assert [data for name, data in files.items() if name.startswith("mail/")] == [mail]
    assert not any("cmd" in name for name in files)
    assert b"'=cmd.exe" in files["invoices.csv"]
    assert b'"action":"create_payment_run"' in files["events.jsonl"]


def test_an_export_is_an_event_and_the_trail_still_verifies(invoice, files):
    event = Event.objects.last()
    assert (event.action, event.invoice, event.actor) == ("export_evidence", invoice, the("auditor"))
    assert event.data["manifest_sha256"] == hashlib.sha256(files["manifest.json"]).hexdigest()
    assert "verifies" in command()


def test_only_admins_and_auditors_export(invoice, manager):
    with pytest.raises(NotPermittedError):
        evidence.pack_for_invoice(invoice=invoice, actor=manager)
    with pytest.raises(NotPermittedError):
        evidence.export_checkpoint(actor=manager)


@pytest.mark.parametrize(("limit", "message"), [("MAX_INVOICES", "1 invoices"), ("MAX_ORIGINAL_BYTES", "MB")])
def test_a_period_past_a_limit_is_refused_and_not_recorded(invoice, monkeypatch, limit, message):
    monkeypatch.setattr(evidence, limit, 1)
    with pytest.raises(RefusedError, match=f"at most.*{message}"):
        pack_of_today()
    assert not Event.objects.filter(action="export_evidence").exists()


def test_an_empty_period_is_refused(invoice, auditor):
    with pytest.raises(RefusedError, match="No invoice"):
        evidence.pack_for_period(period=Period(date(2001, 1, 1), date(2001, 2, 1), UTC), actor=auditor)


def test_a_lost_original_stops_the_export(invoice):
    default_storage.delete(invoice.document.storage_name)
    with pytest.raises(RefusedError, match=f"invoice #{invoice.pk} is missing or altered"):
        pack_of(invoice)


def test_changing_or_removing_any_file_is_caught(files):
    for name, data in files.items():
        with pytest.raises(PackError):
            verify(files | {name: data[:-9] + b"?" + data[-8:]})
        with pytest.raises(PackError):
            verify({other: content for other, content in files.items() if other != name})


def test_an_added_file_is_named_on_one_line(files):
    with pytest.raises(PackError, match=r"^extra\\n.pdf has been added"):
        verify(files | {"extra\n.pdf": b"%PDF"})


def test_a_swapped_original_is_caught_even_when_the_pack_is_resealed(invoice, files):
    with pytest.raises(PackError, match="not the one that was received"):
        verify(resealed(files | {f"invoices/{invoice.pk}/original.pdf": make_pdf()}))


def test_a_dropped_step_is_caught_even_when_the_pack_is_resealed(files):
    kept = [line for line in files["events.jsonl"].splitlines(True) if b'"action":"submit"' not in line]
    with pytest.raises(PackError, match="A step is missing"):
        verify(resealed(files | {"events.jsonl": b"".join(kept)}))


def test_a_rebuilt_pack_is_consistent_but_does_not_match_a_checkpoint_or_the_installation(invoice, tmp_path):
    trusted = evidence.export_checkpoint(actor=None)
    files = unzipped(pack_of(invoice))
    forged = resealed(files | {"events.jsonl": files["events.jsonl"].replace(b"by phone", b"in writing")})
    (own_checkpoint := tmp_path / "head.json").write_text(forged["head.json"])

    assert verify(files, trusted).covered_events == verify(forged).events
    with pytest.raises(PackError, match="differs from the checkpoint"):
        verify(forged, trusted)
    with pytest.raises(CommandError, match="differs from the checkpoint"):
        command("--head", own_checkpoint)


def test_the_command_says_how_much_of_a_pack_a_checkpoint_covers(invoice, manager, tmp_path):
    (checkpoint := tmp_path / "head.json").write_text(command("--export-head"))
    comments.add_comment(invoice_id=invoice.pk, text="Said after the checkpoint.", actor=manager)
    (pack := tmp_path / "pack.zip").write_bytes(pack_of(invoice))
    events = verify(unzipped(pack.read_bytes())).events
    assert f"covers {events - 1} of those {events} events" in command("--pack", pack, "--head", checkpoint)


def test_a_checkpoint_from_after_the_pack_is_not_taken_for_proof(files):
    with pytest.raises(PackError, match="does not cover this pack"):
        verify(files, evidence.export_checkpoint(actor=None))


def test_a_pack_that_unpacks_past_the_limit_is_refused_unread(files, monkeypatch):
    monkeypatch.setattr(pack_format, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(PackError, match="unpacks to more than"):
        verify(files)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a zip"),
        (b"%PDF-1.7", "not a zip"),
        (zipped({"a.txt": "a" * 500})[:-30], "cut short"),
        (zipped({"a.txt": "a"}), "has no manifest"),
        (zipped({"manifest.json": "[]"}), "not that of an evidence pack"),
        (None, "No such file"),
    ],
    ids=["empty", "pdf", "truncated", "other zip", "other manifest", "absent"],
)
def test_a_file_that_is_not_a_pack_gets_one_clear_line(tmp_path, data, message):
    path = tmp_path / "pack.zip"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(CommandError, match=message) as caught:
        command("--pack", path)
    assert "\n" not in str(caught.value)


def test_damage_to_any_byte_is_refused_cleanly_or_changes_nothing(invoice):
    pack = pack_of(invoice)
    intact = pack_verification.verify(io.BytesIO(pack))

    @settings(derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.integers(1, 1000) | st.integers(1, len(pack)), st.integers(1, 255))
    def damage(from_end, bits):
        damaged = bytearray(pack)
        damaged[-from_end] ^= bits
        try:
            found = pack_verification.verify(io.BytesIO(damaged))
        except PackError:
            return
        assert found == intact

    damage()


def test_a_checkpoint_holds_while_the_trail_grows(invoice, tmp_path):
    (checkpoint := tmp_path / "head.json").write_text(command("--export-head"))
    assert Event.objects.last().action == "export_head"
    invoice_in("paid")
    assert "matches the checkpoint" in command("--head", checkpoint)


@pytest.mark.parametrize(("carries_on", "message"), [(False, "no such event"), (True, "differs from")])
def test_only_a_checkpoint_shows_a_cut_off_tail(invoice, manager, tmp_path, carries_on, message):
    end = AuditHead.load()
    comments.add_comment(invoice_id=invoice.pk, text="Is this account really theirs?", actor=manager)
    (checkpoint := tmp_path / "head.json").write_text(command("--export-head"))
    drop_triggers()
    Event.objects.filter(number__gt=end.number).delete()
    end.save()
    triggers.install_after_migrate(using="default")
    if carries_on:
        invoice_in("paid")

    assert "verifies" in command()
    with pytest.raises(CommandError, match=message):
        command("--head", checkpoint)


def test_a_broken_trail_gives_no_checkpoint(invoice):
    default_storage.delete(invoice.document.storage_name)
    with pytest.raises(CommandError, match="does not verify"):
        command("--export-head")
    assert not Event.objects.filter(action="export_head").exists()


@pytest.mark.parametrize("data", [b"", b"\xff\xfe", b'{"number": 1}', b"[" * 4000, b" " * 5000], ids=len)
def test_a_file_that_is_not_a_checkpoint_is_refused(tmp_path, data):
    (checkpoint := tmp_path / "head.json").write_bytes(data)
    with pytest.raises(CommandError, match="not an audit checkpoint"):
        command("--head", checkpoint)


@pytest.mark.parametrize("count", [1, 2])
def test_a_pack_holds_no_mail_that_brought_another_invoice(count, db):
    mail = make_mail({f"{number}.pdf": make_pdf() for number in range(count)})
    first, *_ = intake.receive(file=io.BytesIO(mail), name="m.eml", source=Source.UPLOAD).invoices
    files = unzipped(pack_of(first))
    assert (verify(files).invoices, mail in files.values()) == (1, count == 1)
