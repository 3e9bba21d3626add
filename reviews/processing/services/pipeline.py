"""Running a worker's stage under a lease, and deciding what a failure means."""

import logging
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.db import InterfaceError, OperationalError
from django.db.models import Q
from django.utils import timezone

from extraction.errors import DocumentError, NeedsOcrError, ReaderError
from invoiceflow import logs
from reviews.checks.services.context import Dossier
from reviews.core import audit, outages
from reviews.core.lock import locked_invoice
from reviews.core.retry import MAX_ATTEMPTS, backoff
from reviews.invoices.models import Invoice, Reason
from reviews.invoices.services import documents, leases
from reviews.invoices.services.enqueue import wake
from reviews.invoices.services.leases import Lease, LeaseLostError
from reviews.processing.models import Job, Stage
from reviews.processing.services import failures, reading, screening

OUTAGE_PAUSE = timedelta(seconds=10)

logger = logging.getLogger(__name__)


def run(*, invoice_id: int, stage: Stage, screen_too: bool = False) -> bool:
    """Do the stage if it is due and nobody has it. Return whether an attempt was made.

    With `screen_too`, a reading is screened in the transaction that stores it, and is not queued for that.
    """
    lease = leases.claim(invoice_id, stage)
    if lease:
        with suppress(LeaseLostError), logs.attempt(invoice_id=invoice_id, stage=stage, number=lease.attempt):
            _attempt(lease, screen_too=screen_too)
    return lease is not None


def run_to_rest(*, invoice_id: int) -> None:
    """Work on the invoice, beside any running worker, until it needs a person or has failed.

    The other files of its mail are worked on too, as none is checked until all have been read.
    """
    jobs = Job.objects.filter(Q(invoice=invoice_id) | Q(invoice__mail__invoices=invoice_id))
    while job := jobs.order_by("pk").first():
        recover(invoice_id=job.invoice_id)
        if not run(invoice_id=job.invoice_id, stage=Stage(job.stage), screen_too=True):
            time.sleep(0.1)


def recover(*, invoice_id: int) -> None:
    """If the invoice's lease has run out, count that attempt as failed. It has waited long enough."""
    lapsed = Job.objects.filter(invoice_id=invoice_id, token__isnull=False, due_at__lte=timezone.now())
    if lapsed.exists():
        with locked_invoice(invoice_id) as invoice:
            if job := lapsed.select_for_update().first():
                _end_attempt(invoice, job, "The worker stopped before it had finished.", wait=timedelta())


def _work(lease: Lease, *, screen_too: bool) -> None:
    if lease.stage == Stage.SCREEN:
        with lease.commit() as invoice:
            screening.screen(Dossier(invoice), attempt=lease.attempt)
        return
    result = reading.read(lease)
    if not (screen_too and _store_and_screen(lease, result)):
        with lease.commit() as invoice:
            reading.store(invoice, result, keeps_job=False)


def _store_and_screen(lease: Lease, result: reading.Result) -> bool:
    """False if screening met a fault, which undoes both. It then gets attempts of its own, as a stage."""
    is_stored = False
    try:
        with lease.commit() as invoice:
            is_ready = reading.store(invoice, result, keeps_job=True)
            is_stored = True
            if is_ready:
                with logs.attempt(invoice_id=invoice.pk, stage=Stage.SCREEN, number=1):
                    screening.screen(Dossier(invoice, result.stored), attempt=1)
    except Exception as error:
        if not is_stored:
            raise
        logger.warning("invoice %s: screening is put off after %s", lease.invoice_id, type(error).__name__)
        return False
    return True


def _attempt(lease: Lease, *, screen_too: bool) -> None:
    try:
        _work(lease, screen_too=screen_too)
    except LeaseLostError:
        raise
    except NeedsOcrError:
        lease.give_back(stage=Stage.OCR)
        wake(Stage.OCR, lease.invoice_id)
    except DocumentError as error:
        with lease.commit() as invoice:
            failures.fail_for_its_file(invoice, Reason(error.reason), str(error), attempts=lease.attempt)
    except Exception as error:
        transient = isinstance(error, ReaderError | OSError | OperationalError | InterfaceError)
        problem = _safe_description(error)
        logger.warning("invoice %s: %s", lease.invoice_id, problem, exc_info=not transient)
        outages.retry_during_outage(partial(_after_failure, lease, error, problem, transient=transient))


def _after_failure(lease: Lease, error: Exception, problem: str, *, transient: bool) -> None:
    """An outage says nothing about the invoice, so it uses up no attempt, however long it lasts."""
    if outages.is_database_outage(error) or (
        isinstance(error, OSError) and documents.is_storage_down(judged_without=lease.invoice_id)
    ):
        lease.give_back(wait=OUTAGE_PAUSE, why=problem)
        return
    with lease.commit() as invoice:
        _end_attempt(invoice, lease.job.get(), problem, wait=backoff(lease.attempt) if transient else None)


def _end_attempt(invoice: Invoice, job: Job, problem: str, *, wait: timedelta | None) -> None:
    """With no `wait`, another attempt would end the same way."""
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
    """Only the reader's messages are known not to quote a document."""
    match error:
        case ReaderError():
            return str(error)
        case OSError():
            return f"A file could not be read or written ({error.strerror or type(error).__name__})."
        case OperationalError() | InterfaceError():
            return "The database did not answer."
        case _:
            return f"An unexpected {type(error).__name__} occurred; the worker's log shows where."
