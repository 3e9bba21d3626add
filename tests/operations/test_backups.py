"""A backup is a complete, checked snapshot. A restore is exact, all or nothing, and sends nothing."""

import gzip
import io
import json
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from django.contrib.auth.models import Permission
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from invoiceflow import home
from invoiceflow.storage import PrivateStorage, StorageError
from reviews import migrations, tasks
from reviews.accounts.services import api_tokens, signin
from reviews.approvals.models import ApprovalGroup
from reviews.audit.models import Event
from reviews.core.errors import RefusedError, SecretKeyError
from reviews.intake.models import Mailbox, OutgoingServer
from reviews.invoices.models import Invoice
from reviews.notifications.models import Delivery, Notice
from reviews.operations.formats import backup_archive
from reviews.operations.services import backup, backup_tables
from reviews.processing.services import heartbeats, sweeper
from reviews.suppliers.models import Supplier
from tests.support.backups import command, elsewhere
from tests.support.invoices import decide, invoice_in
from tests.support.people import the
from tests.support.s3 import in_s3

pytestmark = pytest.mark.django_db(transaction=True)

TOUCHED_BY_A_RESTORE = {"reviews_audithead", "reviews_event", "reviews_notice"}


@pytest.fixture
def archive(tmp_path):
    invoice_in("payment_ready")
    Mailbox.objects.create(host="localhost", port=993, password="hünter2", enabled=False)
    command("backup", tmp_path / "backup.tar.gz")
    return tmp_path / "backup.tar.gz"


def all_rows():
    """As the models give it, so decrypted and typed."""
    return {
        name: list(model._base_manager.order_by("pk").values())
        for name, model in backup_tables.backed_up_models().items()
        if name not in TOUCHED_BY_A_RESTORE
    }


def rewritten(archive, change):
    """The archive, with each member's content put through `change`, which drops it by giving None."""
    result = io.BytesIO()
    with tarfile.open(archive) as source, tarfile.open(fileobj=result, mode="w:gz") as target:
        for entry in source:
            if (data := change(entry.name, source.extractfile(entry).read())) is not None:
                entry.size = len(data)
                target.addfile(entry, io.BytesIO(data))
    return result.getvalue()


def with_header(archive, **values):
    def change(name, data):
        return json.dumps(json.loads(data) | values).encode() if name == backup_archive.HEADER else data

    return rewritten(archive, change)


def test_all_data_survives_a_move_to_postgresql_and_s3_and_back(
    tmp_path, postgresql, postgresql_template, s3_server
):
    invoice_in("paid"), invoice_in("needs_review"), invoice_in("failed")
    waiting = invoice_in("awaiting_approval")
    Supplier.objects.update(email='\\N\t"Zoë"\r\n💶')
    Mailbox.objects.create(host="localhost", port=993, password="hünter2", enabled=False)
    the("admin").user_permissions.add(Permission.objects.last())
    deleted_id = ApprovalGroup.objects.create(name="Gone").pk
    ApprovalGroup.objects.all().delete()
    before, events = all_rows(), list(Event.objects.values())
    assert "read back and checked" in command("backup", tmp_path / "1.tar.gz")
    assert (tmp_path / "1.tar.gz").stat().st_mode & 0o777 == 0o600
    assert "hünter2".encode() not in gzip.decompress((tmp_path / "1.tar.gz").read_bytes())

    def assert_restores(archive):
        assert "The audit trail verifies" in command("restore", archive)
        assert (all_rows(), list(Event.objects.values()[: len(events)])) == (before, events)

    started_once = postgresql.create_database(postgresql_template)
    with elsewhere(tmp_path / "large", started_once), in_s3(s3_server):
        assert_restores(tmp_path / "1.tar.gz")
        assert not any((tmp_path / "large/files").iterdir())
        command("backup", tmp_path / "2.tar.xz")
        assert ApprovalGroup.objects.create(name="New").pk == deleted_id + 1
        assert invoice_in("payment_ready").pk == waiting.pk + 1
    with elsewhere(tmp_path / "small"):
        assert_restores(tmp_path / "2.tar.xz")
        assert backup.key_fingerprint(home.secret_key()) == header_of(tmp_path / "1.tar.gz").key_fingerprint
        assert ApprovalGroup.objects.create(name="New").pk == deleted_id + 1
        assert decide(Invoice.objects.get(pk=waiting.pk)).state == "payment_ready"


def header_of(archive):
    with archive.open("rb") as file:
        return backup_archive.read_header(file)


def test_a_backup_is_a_snapshot_that_blocks_no_writer_and_its_restored_copy_sends_nothing(tmp_path):
    OutgoingServer.objects.create(host="localhost", port=25, sender="ap@example.com")
    Mailbox.objects.create(host="localhost", port=993, username="ap", password="hünter2")
    the("manager"), the("payer"), invoice_in("payment_ready")
    waiting, written = Delivery.objects.filter(status="pending").count(), []

    def write():
        written.append(invoice_in("paid"))
        connection.close()

    with ThreadPoolExecutor(1) as other:
        backup.create_backup(
            path=tmp_path / "b.tar.gz",
            with_key=False,
            progress=lambda _: written or other.submit(write).result(20),
        )
    assert Invoice.objects.count() == 2
    with elsewhere(tmp_path / "copy"):
        with pytest.raises(RefusedError, match="Set INVOICEFLOW_SECRET_KEY"):
            command("restore", tmp_path / "b.tar.gz")
        output = command("restore", tmp_path / "b.tar.gz", "--without-secrets")
        assert "Enter them again" in output
        assert "1 are ready to pay" in output
        assert "mailbox ap on localhost" in output
        assert Invoice.objects.count() == 1
        assert (
            "bank's statement" in Notice.objects.get(user=the("payer"), event__action="restore_backup").text
        )
        invoice_in("awaiting_approval")
        assert list(Delivery.objects.values_list("status", flat=True)) == ["unknown"] * waiting != []
        assert not Mailbox.objects.get().enabled
        with pytest.raises(SecretKeyError):
            _ = Mailbox.objects.get().password


def test_a_bad_archive_or_an_installation_in_use_is_refused_and_nothing_changes(archive, tmp_path):
    whole = archive.read_bytes()
    bad = {
        b"": "not a backup",
        b"%PDF-1.7": "not a backup",
        gzip.compress(b"plain text"): "damaged",
        whole[: len(whole) // 2]: "cut off",
        whole[:-4]: "cut off",
        whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:]: "damaged|does not belong",
        rewritten(archive, lambda name, data: data.replace(b"12000", b"99900")): "differ from its manifest",
        rewritten(
            archive, lambda name, data: None if "originals" in name else data
        ): "differ from its manifest",
        rewritten(
            archive, lambda name, data: None if name == backup_archive.MANIFEST else data
        ): "manifest is missing",
        rewritten(
            archive, lambda name, data: None if name == backup_archive.HEADER else data
        ): "not a backup",
        with_header(archive, version="999.0.0"): "newer",
        with_header(archive, tables=7): "header cannot be read",
        with_header(archive, format=99, version="9.0", tables=7): "InvoiceFlow 9.0, which is newer",
        with_header(archive, migrations=[["reviews", "0999_later"]]): "newer",
    }
    with elsewhere(tmp_path / "new"):
        for data, refusal in bad.items():
            (tmp_path / "bad").write_bytes(data)
            with pytest.raises(CommandError, match=refusal):
                command("restore", tmp_path / "bad")
        with home.file_lock("serve"), pytest.raises(CommandError, match="Stop it first"):
            command("restore", archive)
        assert (connection.introspection.table_names(), list((tmp_path / "new/files").iterdir())) == ([], [])
    with pytest.raises(RefusedError, match="holds data"):
        command("restore", archive)
    with pytest.raises(CommandError, match="exists already"):
        command("backup", archive)


def test_a_new_installation_that_was_started_and_tried_is_still_empty(
    tmp_path, postgresql, postgresql_template
):
    api_tokens.create(name="ERP", scopes=["invoices:read"], days=30, actor=the("admin"))
    command("backup", tmp_path / "b.tar.gz")
    with elsewhere(tmp_path / "new", postgresql.create_database(postgresql_template)):
        heartbeats.record_heartbeat(queues=["default"]), sweeper.sweep(), tasks.enforce_deadlines()
        with pytest.raises(RefusedError, match="password is wrong"):
            signin.check_password(username="admin", password="from-the-old-one", address="192.0.2.1")
        output = command("restore", tmp_path / "b.tar.gz")
    assert "The audit trail verifies" in output
    assert "API tokens revoked as a precaution: 1." in output


def test_a_restore_that_fails_halfway_leaves_nothing(archive, tmp_path):
    with elsewhere(tmp_path / "new"):
        key = home.secret_key()
        with (
            mock.patch.object(PrivateStorage, "_save", side_effect=StorageError(28, "No space left")),
            pytest.raises(CommandError, match=r"was not restored.*No space left"),
        ):
            command("restore", archive)
        assert (connection.introspection.table_names(), home.secret_key()) == ([], key)


def test_a_fault_in_the_installation_is_reported_and_the_rest_is_still_backed_up(tmp_path, settings):
    altered, missing = (settings.MEDIA_ROOT / invoice_in("received").document.storage_name for _ in "ab")
    altered.write_bytes(b"other")
    missing.unlink()
    with pytest.raises(CommandError, match=r"was made, but .*\(2 found\)"):
        command("backup", tmp_path / "b.tar.gz")
    assert header_of(tmp_path / "b.tar.gz").tables["reviews_invoice"].rows == 2
    assert Event.objects.last().action == "make_faulty_backup"


LATER_MIGRATIONS = {
    "9998_rewrite": "RunSQL(\"UPDATE reviews_invoice SET file_name = 'later', supports_id = id\")",
    "9999_widen": "AddField('invoice', 'later', models.IntegerField(default=7, db_default=7))",
}


def test_a_later_release_loads_the_rows_as_they_were_and_then_migrates_them(
    archive, tmp_path, postgresql, settings, monkeypatch
):
    ((_, last),) = MigrationLoader(None).graph.leaf_nodes("reviews")
    folder = Path(shutil.copytree(migrations.__path__[0], tmp_path / "later_migrations"))
    for name, operation in LATER_MIGRATIONS.items():
        (folder / f"{name}.py").write_text(
            "from django.db import migrations, models\n"
            "class Migration(migrations.Migration):\n"
            f"    dependencies, operations = [('reviews', '{last}')], [migrations.{operation}]\n"
        )
        last = name
    monkeypatch.syspath_prepend(tmp_path)
    settings.MIGRATION_MODULES = {"reviews": "later_migrations"}
    with elsewhere(tmp_path / "later", postgresql.create_database()), connection.cursor() as cursor:
        assert "The audit trail verifies" in command("restore", archive)
        cursor.execute("SELECT file_name, later FROM reviews_invoice")
        assert cursor.fetchall() == [("later", 7)]
