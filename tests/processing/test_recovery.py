"""A timeout, a crash or a lost message costs only time, and no finished stage is done again."""

import threading
from dataclasses import replace
from datetime import timedelta
from unittest import mock

import psycopg
import pytest
from django.db import OperationalError

from extraction.errors import DocumentError, NeedsOcrError, ReaderError
from extraction.limits import Limits
from extraction.sandbox import Sandbox
from reviews.checks.services import checking
from reviews.core.errors import RefusedError
from reviews.intake.services import folder, idempotency
from reviews.invoices.models import Invoice, StoredReading
from reviews.invoices.services import enqueue, leases
from reviews.processing.models import Job, Stage
from reviews.processing.services import failures, pipeline, sweeper
from tests.support.bills import make_bill, make_pdf, reading_of
from tests.support.invoices import actions, fresh, invoice_in, process, read_only, reader_gives, receive, run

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

    def messages(*, already_queued=0):
        with (
            mock.patch.object(enqueue, "queue_length", return_value=already_queued),
            mock.patch("celery.Celery.send_task") as send,
            django_capture_on_commit_callbacks(execute=True),
        ):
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
    with mock.patch.object(checking, "link_invoice", side_effect=OperationalError("gone")):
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
    assert not pipeline.run_job(invoice_id=invoice.pk, stage=Stage.READ)
    assert not pipeline.run_job(invoice_id=invoice.pk, stage=Stage.SCREEN)
    assert actions(invoice) == ["receive", "read", "request_approval"]


def test_the_sweeper_resumes_the_stage_of_a_killed_worker(a_minute_passes, sweep, manager):
    invoice = invoice_in("extracted")
    assert leases.claim(invoice.pk, Stage.SCREEN)
    assert (leases.claim(invoice.pk, Stage.SCREEN), sweep()) == (None, [])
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
            pipeline._run_remaining_steps(slow)
        pipeline._commit_without_screening(pipeline._read(successor))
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


def test_a_scan_is_handed_over_to_ocr_with_all_its_attempts():
    invoice = invoice_in("received")
    with reader_gives(NeedsOcrError(), GOOD):
        job = run(invoice, Stage.READ).job
        assert (job.stage, job.attempts, job.token) == ("ocr", 0, None)
        assert not pipeline.run_job(invoice_id=invoice.pk, stage=Stage.READ)
        assert run(invoice, Stage.OCR).events.get(action="read").data["attempt"] == 1


def test_the_sweeper_sends_only_what_each_queue_lacks_and_scans_crowd_out_nothing(sweep, monkeypatch):
    monkeypatch.setattr(sweeper, "BATCH", 2)
    first, second, _, text = (receive(b"%d" % number).pk for number in range(4))
    Job.objects.exclude(pk=text).update(stage=Stage.OCR)
    assert sweep() == [("read", text), ("ocr", first), ("ocr", second)]
    assert sweep(already_queued=1) == [("ocr", first)]
    assert sweep(already_queued=9) == []


def test_an_outage_of_storage_uses_up_no_attempt_but_one_missing_file_does(a_minute_passes, settings):
    invoice, robbed, files = invoice_in("received"), invoice_in("received"), settings.MEDIA_ROOT
    away = files.rename(files.with_name("unmounted"))
    for _ in range(4):
        job = run(invoice, Stage.READ).job
        assert (job.attempts, job.token, "could not be read" in job.last_error) == (0, None, True)
        a_minute_passes()
    away.rename(files)
    (files / robbed.document.storage_name).unlink()
    assert run(robbed, Stage.READ).job.attempts == 1
    with reader_gives(GOOD):
        assert actions(read_only(invoice)) == ["receive", "read"]


@pytest.mark.parametrize(
    ("cause", "attempts"), [(psycopg.errors.AdminShutdown, 0), (psycopg.errors.ProgramLimitExceeded, 1)]
)
def test_an_outage_of_the_database_uses_up_no_attempt_but_a_failing_query_does(cause, attempts):
    invoice, error = invoice_in("extracted"), OperationalError()
    error.__cause__ = cause()
    with mock.patch.object(checking, "link_invoice", side_effect=error):
        job = run(invoice, Stage.SCREEN).job
    assert (job.attempts, job.token) == (attempts, None)


def test_a_worker_that_is_told_to_stop_gives_its_invoice_back(monkeypatch):
    invoice = invoice_in("received")
    monkeypatch.setattr(leases, "stopping", threading.Event())
    leases.stopping.set()
    with mock.patch.object(Sandbox, "read", lambda *args, heartbeat, **kwargs: heartbeat()):
        run(invoice, Stage.READ)
    assert leases.claim(invoice.pk, Stage.READ).attempt == 1


def test_a_file_that_a_crashed_scan_had_already_received_is_not_received_again(settings, monkeypatch):
    monkeypatch.setattr(folder, "QUIET_SECONDS", 0)
    settings.WATCHED_FOLDER.mkdir()
    (settings.WATCHED_FOLDER / "a.pdf").write_bytes(make_pdf())

    def crash_afterwards(receive=idempotency.receive_once, **values):
        receive(**values)
        raise SystemExit

    with mock.patch.object(idempotency, "receive_once", crash_afterwards), pytest.raises(SystemExit):
        folder.scan()
    folder.scan()
    assert (Invoice.objects.count(), (settings.WATCHED_FOLDER / "received/a.pdf").exists()) == (1, True)
