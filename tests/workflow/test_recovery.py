"""A timeout, a crash or a lost message costs only time, and no finished stage is done again."""

from dataclasses import replace
from datetime import timedelta
from unittest import mock

import pytest
from django.db import OperationalError

from extraction.errors import DocumentError, ReaderError
from extraction.limits import Limits
from extraction.sandbox import Sandbox
from reviews.models import Job, Stage, StoredReading
from reviews.services import checking, failures, reading, stages, sweeper
from reviews.workflow import leases
from reviews.workflow.errors import RefusedError
from tests.support.bills import make_bill, reading_of
from tests.support.invoices import actions, fresh, invoice_in, process, reader_gives, run

pytestmark = pytest.mark.django_db

GOOD = reading_of(make_bill())
TIMEOUT = ReaderError("Reading took longer than 120 seconds.")


@pytest.fixture
def a_minute_passes(time_machine):
    """Longer than a lease and than any backoff."""
    time_machine.move_to("2026-03-16 09:00 +0000", tick=False)
    return lambda: time_machine.shift(timedelta(minutes=1))


@pytest.fixture
def sweep(django_capture_on_commit_callbacks):
    """Runs the sweeper, and gives the messages that it sent."""

    def messages():
        with mock.patch("celery.Celery.send_task") as send, django_capture_on_commit_callbacks(execute=True):
            sweeper.sweep()
        return [(call.args[0].rpartition(".")[2], *call.kwargs["args"]) for call in send.call_args_list]

    return messages


def test_a_real_timeout_leaves_the_invoice_received_and_the_next_attempt_reads_it(a_minute_passes):
    invoice = invoice_in("received")
    with Sandbox(Limits(seconds=0.001)) as hasty, mock.patch.object(Sandbox, "read", hasty.read):
        invoice = run(invoice, Stage.READ)
    assert (invoice.state, invoice.job.attempts) == ("received", 1)
    assert "seconds" in invoice.job.last_error
    assert not StoredReading.objects.exists()
    a_minute_passes()
    assert run(invoice, Stage.READ).total == 120
    assert invoice.events.get(action="read").data["attempt"] == 2


def test_a_retry_waits_for_its_backoff(a_minute_passes, sweep):
    invoice = invoice_in("received")
    with reader_gives(TIMEOUT, GOOD) as reader:
        run(invoice, Stage.READ)
        run(invoice, Stage.READ)
    assert (reader.call_count, sweep()) == (1, [])
    a_minute_passes()
    assert sweep() == [("read", invoice.pk)]


def test_three_attempts_are_the_limit_and_an_admin_can_grant_more(a_minute_passes, admin):
    invoice = invoice_in("received")
    with reader_gives(TIMEOUT, TIMEOUT, TIMEOUT, GOOD) as reader:
        for _ in range(5):
            invoice = run(invoice, Stage.READ)
            a_minute_passes()
        assert (reader.call_count, invoice.failure_reason) == (3, "attempts_exhausted")
        assert (invoice.failed_attempts, invoice.last_error) == (3, str(TIMEOUT))
        failures.retry(invoice_id=invoice.pk, actor=admin)
        assert process(invoice).state == "awaiting_approval"


def test_a_failure_in_screening_is_retried_without_reading_again(a_minute_passes, admin):
    invoice = invoice_in("extracted")
    with mock.patch.object(checking, "gather", side_effect=OperationalError("gone")):
        assert run(invoice, Stage.SCREEN).state == "extracted"
        for _ in range(2):
            a_minute_passes()
            invoice = run(invoice, Stage.SCREEN)
    assert (invoice.state, invoice.failed_in) == ("failed", "extracted")
    failures.retry(invoice_id=invoice.pk, actor=admin)
    assert process(invoice).state == "awaiting_approval"
    assert actions(invoice).count("read") == 1


def test_bad_input_is_not_retried_by_a_worker_or_an_admin(admin):
    with reader_gives(DocumentError("The file is empty.")):
        invoice = process(invoice_in("received"))
    assert (invoice.failure_reason, invoice.failed_attempts, Job.objects.count()) == ("unreadable", 1, 0)
    with pytest.raises(RefusedError, match="technical failure"):
        failures.retry(invoice_id=invoice.pk, actor=admin)


def test_a_bug_fails_the_invoice_at_once_without_quoting_the_document():
    with reader_gives(ValueError("GB33BUKB20201555555555")):
        invoice = process(invoice_in("received"))
    assert (invoice.failure_reason, invoice.failed_attempts) == ("attempts_exhausted", 1)
    assert "ValueError" in invoice.last_error
    assert not invoice.events.filter(text__contains="GB33").exists()


def test_a_message_that_comes_twice_does_its_stage_once(manager):
    invoice = invoice_in("awaiting_approval")
    assert not stages.run(invoice_id=invoice.pk, stage=Stage.READ)
    assert not stages.run(invoice_id=invoice.pk, stage=Stage.SCREEN)
    assert actions(invoice) == ["receive", "read", "request_approval"]


def test_the_sweeper_resumes_the_stage_of_a_killed_worker(a_minute_passes, sweep, manager):
    invoice = invoice_in("extracted")
    assert leases.claim(invoice.pk, Stage.SCREEN)
    assert (leases.claim(invoice.pk, Stage.SCREEN), sweep()) == (None, [])
    a_minute_passes()
    sweep()
    a_minute_passes()
    assert sweep() == [("screen", invoice.pk)]
    assert actions(process(invoice)) == ["receive", "read", "attempt_failed", "request_approval"]


def test_a_file_that_kills_every_worker_fails_in_the_end(a_minute_passes, sweep):
    invoice = invoice_in("received")
    for attempt in (1, 2, 3):
        assert leases.claim(invoice.pk, Stage.READ).attempt == attempt
        a_minute_passes()
    assert leases.claim(invoice.pk, Stage.READ) is None
    sweep()
    assert fresh(invoice).failure_reason == "attempts_exhausted"


def test_a_worker_that_renews_its_lease_keeps_it(a_minute_passes, monkeypatch):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0)
    invoice = invoice_in("received")
    lease = leases.claim(invoice.pk, Stage.READ)
    a_minute_passes()
    lease.renew()
    assert leases.claim(invoice.pk, Stage.READ) is None


def test_a_worker_that_lost_its_lease_can_neither_renew_nor_commit(a_minute_passes):
    invoice = invoice_in("received")
    slow = leases.claim(invoice.pk, Stage.READ)
    a_minute_passes()
    successor = leases.claim(invoice.pk, Stage.READ)
    with pytest.raises(leases.LeaseLostError):
        slow.extend(leases.LEASE_TIME)
    with reader_gives(replace(GOOD, fields={}), GOOD):
        with pytest.raises(leases.LeaseLostError):
            reading.read(slow)
        reading.read(successor)
    assert (fresh(invoice).total, actions(invoice)) == (120, ["receive", "read"])


@pytest.mark.parametrize("result", [GOOD, TIMEOUT, DocumentError("Empty.")], ids=["read", "timeout", "bad"])
def test_cancelling_during_a_stage_drops_the_workers_result(admin, result):
    invoice = invoice_in("received")

    def cancelled_meanwhile(*args, **kwargs):
        failures.cancel(invoice_id=invoice.pk, actor=admin, note="Sent by mistake.")
        if isinstance(result, Exception):
            raise result
        return result

    with mock.patch.object(Sandbox, "read", cancelled_meanwhile):
        invoice = run(invoice, Stage.READ)
    assert (invoice.failure_reason, actions(invoice)) == ("cancelled", ["receive", "cancel"])
    assert not StoredReading.objects.exists()
