"""A worker's lease on a job: short, renewed during the work, and checked at commit."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from reviews.core.lock import write_lock
from reviews.core.retry import MAX_ATTEMPTS
from reviews.invoices.models import Invoice
from reviews.processing.models import Job, Stage

LEASE_TIME = timedelta(seconds=30)
RENEW_SECONDS = 5

stopping = threading.Event()  # Set when this process has been told to stop.


class LeaseLostError(Exception):
    """Another worker has taken the job, or the invoice has changed state. The work is discarded."""


@dataclass
class Lease:
    invoice_id: int
    stage: Stage
    token: uuid.UUID
    attempt: int
    _renewed_at: float = field(default_factory=time.monotonic)

    @property
    def job(self) -> QuerySet[Job]:
        """The job's row, for as long as this lease holds it."""
        return Job.objects.filter(invoice_id=self.invoice_id, token=self.token)

    def renew(self) -> None:
        """Cheap enough to call as a heartbeat."""
        if stopping.is_set():
            self.release()
            raise LeaseLostError
        if time.monotonic() - self._renewed_at >= RENEW_SECONDS:
            self.extend(LEASE_TIME)

    def extend(self, duration: timedelta) -> None:
        if not self.job.update(due_at=timezone.now() + duration):
            raise LeaseLostError
        self._renewed_at = time.monotonic()

    def release(self, *, stage: Stage | None = None, wait: timedelta = timedelta(), why: str = "") -> None:
        """Leave the job to another worker, as if this attempt had never been made."""
        self.job.update(
            token=None,
            stage=stage or self.stage,
            attempts=F("attempts") - 1,
            due_at=timezone.now() + wait,
            last_error=why or F("last_error"),
        )

    @contextmanager
    def commit(self) -> Iterator[Invoice]:
        """Take the write lock and yield the invoice, if this lease still holds."""
        with write_lock():
            if not (
                job := self.job.select_for_update(of=["self"]).select_related("invoice__document").first()
            ):
                raise LeaseLostError
            yield job.invoice


def claim(invoice_id: int, stage: Stage) -> Lease | None:
    """Lease the job if it is due. The attempt counts from now, so a crash uses one up too."""
    token, now = uuid.uuid4(), timezone.now()
    for attempt in range(1, MAX_ATTEMPTS + 1):  # UPDATE cannot return the new count, so try each.
        due = Job.objects.filter(invoice_id=invoice_id, stage=stage, due_at__lte=now, attempts=attempt - 1)
        if due.update(token=token, due_at=now + LEASE_TIME, attempts=attempt):
            return Lease(invoice_id, stage, token, attempt)
    return None
