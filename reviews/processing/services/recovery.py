"""Restarts stuck invoices, each night or by command, and warns of a backlog of failures."""

from dataclasses import dataclass
from itertools import islice
from zoneinfo import ZoneInfo

from django.db.models import Count, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from reviews.accounts.models import Role, User
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.lock import locked_invoice, write_lock
from reviews.core.outbox import notify
from reviews.core.retry import MAX_ATTEMPTS
from reviews.invoices.models import Invoice, Reason, State
from reviews.invoices.services.enqueue import wake_worker
from reviews.invoices.services.transitions import STAGE_FOR_STATE
from reviews.processing.models import Job, Stage, Sweeper
from reviews.processing.rules import nightly_retry
from reviews.processing.services import failures

BATCH = 100  # Retries in one sweep; the next takes the rest.
FAILURE_ALERT_THRESHOLD = 10  # Open failures. The alert repeats only after the count falls below half.


@dataclass(frozen=True, slots=True)
class ResumeResult:
    reason: str
    stage: Stage | None = None  # The stage to resume; None if the invoice is not stuck, or is refused.
    is_refused: bool = False


def retry_nightly() -> None:
    """Retry the technical failures from before the latest retry time.

    No record of finished nights is needed: an invoice that fails again has failed after that time. So
    neither a restart nor a second sweeper retries it twice, and a missed night is made up.
    """
    hour = nightly_retry.last_retry_time(timezone.now(), ZoneInfo(Company.load().time_zone))
    due = awaiting_nightly_retry().filter(state_since__lt=hour)
    versions = due.order_by().only("workflow_version", "reader_version")
    for found in list(islice((each for each in versions if not failures.version_conflict(each)), BATCH)):
        with locked_invoice(found.pk) as invoice:
            if due.filter(pk=invoice.pk).exists():
                invoice.nightly_retries += 1
                message = f"Nightly retry {invoice.nightly_retries} of {nightly_retry.MAX_RETRIES}"
                failures.rerun_failed_stage(invoice, actor=None, data={"message": message})


def awaiting_nightly_retry() -> QuerySet[Invoice]:
    return _technical_failures().filter(nightly_retries__lt=nightly_retry.MAX_RETRIES)


def open_failures_by_reason() -> dict[Reason, int]:
    reasons = Invoice.objects.open_failures().order_by().values_list("failure_reason")
    return {Reason(reason): count for reason, count in reasons.annotate(count=Count("*"))}


def alert_on_failure_backlog() -> None:
    counts = open_failures_by_reason()
    total, has_alerted = sum(counts.values()), Sweeper.load().has_alerted
    if has_alerted and total < FAILURE_ALERT_THRESHOLD / 2:
        Sweeper.objects.update(has_alerted=False)
    elif not has_alerted and total >= FAILURE_ALERT_THRESHOLD:
        with write_lock():
            if Sweeper.objects.filter(has_alerted=False).update(has_alerted=True):
                detail = " ".join(f"{reason.label}: {count:,}." for reason, count in counts.items())
                event = audit.record("failures_piling_up", actor=None, note=detail)
                text = f"Failures are piling up: {total:,} invoices wait for an admin."
                admins = User.objects.holding(Role.ADMIN)
                notify(event, admins, text=text, detail=detail, path=reverse("failures"))


def stuck_invoice_ids() -> list[int]:
    """Invoices that `resume` would act on or refuse."""
    return sorted([*stalled_invoice_ids(), *_technical_failures().values_list("pk", flat=True)])


def stalled_invoice_ids() -> list[int]:
    """Invoices that need a worker but have no job that a worker would claim."""
    stalled = Q(job=None) | Q(job__in=_stalled_jobs())
    working = Invoice.objects.filter(stalled, state__in=STAGE_FOR_STATE).only("state", "mail")
    return [invoice.pk for invoice in working.order_by() if not _waits_for_other_files(invoice)]


def resume(*, invoice_id: int, dry_run: bool = False) -> ResumeResult:
    """Continue from the last checkpoint. The state says which stages are finished, so none is repeated."""
    with locked_invoice(invoice_id) as invoice:
        job = Job.objects.select_for_update().filter(invoice=invoice).first()
        found = _diagnose(invoice, job)
        if found.stage is None:
            return found
        if reason := failures.version_conflict(invoice):
            return ResumeResult(reason, is_refused=True)
        if not dry_run:
            versions = {"workflow_version": invoice.workflow_version, "reader": invoice.reader_version}
            data = {"stage": found.stage, "versions": versions}
            audit.record("resume", actor=None, invoice=invoice, note=found.reason, data=data)
            if invoice.state == State.FAILED:
                failures.rerun_failed_stage(invoice, actor=None)
            else:  # Clearing the token stops any worker that still has the job from committing.
                fresh = {"stage": found.stage, "token": None, "attempts": 0, "due_at": timezone.now()}
                Job.objects.update_or_create(invoice=invoice, defaults=fresh)
                wake_worker(found.stage, invoice.pk)
        return found


def _diagnose(invoice: Invoice, job: Job | None) -> ResumeResult:
    if invoice.state == State.FAILED:
        if invoice.failure_reason != Reason.ATTEMPTS_EXHAUSTED:
            label = invoice.get_failure_reason_display()
            return ResumeResult(f"“{label}” is not a technical failure.", is_refused=True)
        if invoice.closed_at:
            return ResumeResult("An admin has closed this failure.", is_refused=True)
        return ResumeResult("The failure was technical.", STAGE_FOR_STATE[invoice.failed_in])
    if invoice.state not in STAGE_FOR_STATE:
        return ResumeResult(f"The invoice is “{invoice.status_label}”, and needs no worker.")
    if job is None:
        if _waits_for_other_files(invoice):
            return ResumeResult("The invoice is waiting for the other files of its mail.")
        return ResumeResult("The job had been lost.", STAGE_FOR_STATE[invoice.state])
    if _stalled_jobs().filter(pk=job.pk).exists():
        return ResumeResult("The worker had stopped.", Stage(job.stage))
    return ResumeResult("A worker is processing the invoice." if job.token else "The invoice is queued.")


def _technical_failures() -> QuerySet[Invoice]:
    return Invoice.objects.open_failures().filter(failure_reason=Reason.ATTEMPTS_EXHAUSTED)


def _stalled_jobs() -> QuerySet[Job]:
    """Jobs whose lease has expired, or that have no attempts left."""
    return Job.objects.filter(
        Q(token__isnull=False) | Q(attempts__gte=MAX_ATTEMPTS), due_at__lte=timezone.now()
    )


def _waits_for_other_files(invoice: Invoice) -> bool:
    if invoice.state != State.EXTRACTED or invoice.mail_id is None:
        return False
    return Invoice.objects.filter(mail=invoice.mail_id, state=State.RECEIVED).exists()
