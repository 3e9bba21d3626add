"""The triggers refuse changes to the trail, and `verify_audit` finds what gets past them."""

import io

import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction

from reviews.audit import triggers
from reviews.audit.models import Event
from tests.support.bills import OTHER_IBAN
from tests.support.databases import drop_triggers
from tests.support.invoices import invoice_in

pytestmark = pytest.mark.django_db


def execute(statement):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)


def verify_audit():
    output = io.StringIO()
    call_command("verify_audit", stdout=output)
    return output.getvalue()


def execute_without_triggers(statement):
    connection.check_constraints()  # PostgreSQL alters no table that has deferred checks pending.
    drop_triggers()
    execute(statement)
    triggers.install_after_migrate(using="default")


def test_an_untouched_trail_verifies(monkeypatch):
    monkeypatch.setattr("reviews.audit.services.verification.BATCH", 2)
    invoice_in("paid"), invoice_in("failed"), invoice_in("needs_review")
    assert Event.objects.last().hash in verify_audit()


def test_the_triggers_refuse_every_way_to_change_an_event():
    invoice_in("paid")
    connection.check_constraints()
    special = {
        "sqlite": "REPLACE INTO reviews_event SELECT * FROM reviews_event",
        "postgresql": "TRUNCATE reviews_event CASCADE",
    }
    usual = ["UPDATE reviews_event SET action = 'x'", "DELETE FROM reviews_event"]
    for statement in (*usual, special[connection.vendor]):
        with pytest.raises(DatabaseError, match="append-only"):
            execute(statement)


def test_missing_triggers_are_reported_and_migrating_restores_them():
    drop_triggers()
    with pytest.raises(CommandError, match="triggers"):
        verify_audit()
    triggers.install_after_migrate(using="default")
    assert "verifies" in verify_audit()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE reviews_event SET text = replace(text, 'Called', 'Mailed')",
        "UPDATE reviews_event SET text = 'nonsense' WHERE action = 'approve'",
        "UPDATE reviews_event SET actor_id = NULL WHERE action = 'approve'",
        "UPDATE reviews_event SET hash = 'f' WHERE action = 'read'",
        "DELETE FROM reviews_event WHERE action = 'verify_account'",
        "DELETE FROM reviews_event WHERE action = 'approve'",
        "UPDATE reviews_audithead SET number = number - 1",
        "DELETE FROM reviews_audithead",
        "UPDATE reviews_invoice SET state = 'paid'",
        "UPDATE reviews_invoice SET amount_to_pay_minor = 99900",
        "UPDATE reviews_approvalround SET snapshot_text = replace(snapshot_text, '120.00', '999.00')",
        "UPDATE reviews_approvalround SET digest = 'f'",
        "UPDATE reviews_approvalround SET steps_json = '[]'",
        "UPDATE reviews_approvalround SET policy_version = 9",
        f"UPDATE reviews_bankaccount SET iban = '{OTHER_IBAN}'",
        "UPDATE reviews_storedreading SET result_json = replace(result_json, '120.00', '999.00')",
        "UPDATE reviews_document SET sha256 = 'ff'",
    ],
)
def test_each_kind_of_tampering_with_the_database_is_found(statement):
    invoice_in("payment_ready")
    execute_without_triggers(statement)
    with pytest.raises(CommandError, match="does not verify"):
        verify_audit()


def test_an_altered_or_missing_file_is_found(settings):
    stored = settings.MEDIA_ROOT / invoice_in("payment_ready").document.storage_name
    stored.write_bytes(stored.read_bytes() + b" ")
    with pytest.raises(CommandError, match="altered"):
        verify_audit()
    stored.unlink()
    with pytest.raises(CommandError, match="missing"):
        verify_audit()
