"""Re-queues all due work, so that a lost message or a killed worker causes only a delay."""

from django.db.models import QuerySet
from django.utils import timezone

from reviews.intake.services import mailboxes
from reviews.invoices.services import enqueue
from reviews.notifications.services import email_outbox
from reviews.processing.models import Job, Stage
from reviews.processing.services import attempts, heartbeats, recovery

BATCH = 500  # For each stage, so that a backlog in one does not starve the others.


def sweep() -> None:
    due_jobs = Job.objects.filter(due_at__lte=timezone.now())
    for job in list(due_jobs.exclude(token=None)):
        attempts.end_expired_attempt(invoice_id=job.invoice_id)
    for stage in Stage:
        _top_up_queue(stage, due_jobs.filter(stage=stage))
    email_outbox.mark_interrupted_sends()
    for mailbox_id in mailboxes.due_mailboxes().values_list("pk", flat=True):
        enqueue.wake_worker("poll_mailbox", mailbox_id)
    heartbeats.record_sweep()
    recovery.retry_nightly()
    recovery.alert_on_failure_backlog()


def _top_up_queue(stage: Stage, due: QuerySet[Job]) -> None:
    """Send only as many messages as the queue lacks, or a backlog would gain duplicates on every sweep.

    Workers go in order, so jobs whose message was lost are soon the oldest.
    """
    if row_ids := list(due.order_by("due_at").values_list("pk", flat=True)[:BATCH]):
        lacking = max(len(row_ids) - enqueue.queue_length(stage), 0)
        for row_id in row_ids[:lacking]:
            enqueue.wake_worker(stage, row_id)
