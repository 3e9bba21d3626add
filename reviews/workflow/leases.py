"""A worker's claim on one stage of one invoice: short, renewed while it works, and checked at commit."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from reviews.models import Invoice, Job, Stage
from reviews.rules.retry import MAX_ATTEMPTS
from reviews.workflow.lock import locked_invoice

LEASE_TIME = timedelta(seconds=30)
RENEW_SECONDS = 5

stopping = threading.Event()  # Set when this process has been told to stop.


class LeaseLostError(Exception):
    """Another worker has taken over, or the invoice has moved. The work in hand is dropped."""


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
            self.give_back()
            raise LeaseLostError
        if time.monotonic() - self._renewed_at >= RENEW_SECONDS:
            self.extend(LEASE_TIME)

    def extend(self, duration: timedelta) -> None:
        if not self.job.update(due_at=timezone.now() + duration):
            raise LeaseLostError
        self._renewed_at = time.monotonic()

    def give_back(self, *, stage: Stage | None = None, wait: timedelta = timedelta(), why: str = "") -> None:
        """Leave the job to another worker, as if this attempt had never been made."""
        self.job.update(
            token=None,
            stage=stage or self.stage,
            attempts=F("attempts") - 1,
            due_at=timezone.now() + wait,
            last_error=why or F("last_error"),
        )

    def successor(self, stage: Stage) -> "Lease":
        """For the first attempt at the next stage. It holds nothing until `take_over` is called."""
        return Lease(self.invoice_id, stage, uuid.uuid4(), attempt=1)

    def take_over(self) -> None:
        """Within the commit of the stage before, so that no message is sent and no claim is needed."""
        Job.objects.filter(invoice_id=self.invoice_id).update(
            stage=self.stage,
            token=self.token,
            attempts=self.attempt,
            due_at=timezone.now() + LEASE_TIME,
            last_error="",
        )

    @contextmanager
    def commit(self) -> Iterator[Invoice]:
        """The invoice under the write lock, if this lease still holds."""
        with locked_invoice(self.invoice_id) as invoice:
            if not self.job.select_for_update().values_list("pk"):
                raise LeaseLostError
            yield invoice


def claim(invoice_id: int, stage: Stage) -> Lease | None:
    """Take the stage if it is due. The attempt counts from now, so a crash uses one up too."""
    token, now = uuid.uuid4(), timezone.now()
    due = Job.objects.filter(invoice_id=invoice_id, stage=stage, due_at__lte=now, attempts__lt=MAX_ATTEMPTS)
    if not due.update(token=token, due_at=now + LEASE_TIME, attempts=F("attempts") + 1):
        return None
    held = Job.objects.filter(invoice_id=invoice_id, token=token).values_list("attempts", flat=True)
    return Lease(invoice_id, stage, token, held[0]) if held else None
