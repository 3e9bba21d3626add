"""Runs one attempt at a job under a lease, and decides what to do when the attempt fails."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from extraction.errors import DocumentError, NeedsOcrError, ReaderError
from invoiceflow import logs
from reviews.core import audit, outages
from reviews.core.lock import locked_invoice
from reviews.core.retry import MAX_ATTEMPTS, backoff
from reviews.invoices.models import Invoice, Reason
from reviews.invoices.services import documents, leases
from reviews.invoices.services.enqueue import wake_worker
from reviews.invoices.services.leases import Lease, LeaseLostError
from reviews.processing.models import Job, Stage
from reviews.processing.services import failures

OUTAGE_PAUSE = timedelta(seconds=10)

logger = logging.getLogger(__name__)


def attempt_job(invoice_id: int, stage: Stage, work: Callable[[Lease], None]) -> bool:
    """Claim the job and do the work. False if the job is not due, or another worker has it."""
    lease = leases.claim(invoice_id, stage)
    if lease:
        with (
            suppress(LeaseLostError),
            logs.log_attempt(invoice_id=invoice_id, stage=stage, number=lease.attempt),
        ):
            _run_and_handle_errors(work, lease)
    return lease is not None


def end_expired_attempt(*, invoice_id: int) -> None:
    """Count an attempt whose lease has expired as failed. The next one is due at once."""
    expired = Job.objects.filter(invoice_id=invoice_id, token__isnull=False, due_at__lte=timezone.now())
    if expired.exists():
        with locked_invoice(invoice_id) as invoice:
            if job := expired.select_for_update().first():
                _end_attempt(invoice, job, "The worker stopped before it had finished.", wait=timedelta())


def _run_and_handle_errors(work: Callable[[Lease], None], lease: Lease) -> None:
    try:
        work(lease)
    except LeaseLostError:
        raise
    except NeedsOcrError:
        lease.release(stage=Stage.OCR)
        wake_worker(Stage.OCR, lease.invoice_id)
    except DocumentError as error:
        with lease.commit() as invoice:
            failures.fail_for_bad_file(invoice, Reason(error.reason), str(error), attempts=lease.attempt)
    except Exception as error:
        transient = isinstance(error, ReaderError | OSError | OperationalError | InterfaceError)
        problem = _safe_description(error)
        logger.warning("invoice %s: %s", lease.invoice_id, problem, exc_info=not transient)
        outages.retry_during_outage(partial(_after_failure, lease, error, problem, transient=transient))


def _after_failure(lease: Lease, error: Exception, problem: str, *, transient: bool) -> None:
    """An outage is not the invoice's fault, so it uses up no attempt, however long it lasts."""
    if outages.is_database_outage(error) or (
        isinstance(error, OSError) and documents.is_storage_down(judged_without=lease.invoice_id)
    ):
        lease.release(wait=OUTAGE_PAUSE, why=problem)
        return
    with lease.commit() as invoice:
        _end_attempt(invoice, lease.job.get(), problem, wait=backoff(lease.attempt) if transient else None)


def _end_attempt(invoice: Invoice, job: Job, problem: str, *, wait: timedelta | None) -> None:
    """Schedule the next attempt or fail the invoice. A `wait` of None means that a retry cannot help."""
    data = {"stage": job.stage, "attempt": job.attempts}
    audit.record("attempt_failed", actor=None, invoice=invoice, note=problem, data=data)
    if wait is not None and job.attempts < MAX_ATTEMPTS:
        job.token, job.last_error, job.due_at = None, problem, timezone.now() + wait
        job.save()
        return
    invoice.failed_attempts, invoice.last_error = job.attempts, problem
    tries = f"after {job.attempts} attempts" if job.attempts > 1 else "on a fault in InvoiceFlow"
    failures.fail(invoice, Reason.ATTEMPTS_EXHAUSTED, f"{job.get_stage_display()} stopped {tries}. {problem}")


def _safe_description(error: Exception) -> str:
    """Describe the error without quoting a document. Only the reader's messages are safe to show."""
    match error:
        case ReaderError():
            return str(error)
        case OSError():
            return f"A file could not be read or written ({error.strerror or type(error).__name__})."
        case OperationalError() | InterfaceError():
            return "The database did not answer."
        case _:
            return f"An unexpected {type(error).__name__} occurred; the worker's log shows where."
