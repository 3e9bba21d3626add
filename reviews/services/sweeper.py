"""Wakes whatever is due, so that a lost message or a killed worker only ever causes a delay."""

from django.utils import timezone

from reviews.models import Job
from reviews.services import deliveries, heartbeats, mailboxes, recovery, stages
from reviews.workflow.waking import wake

BATCH = 100  # Bounds the spare messages that a backlog collects on each sweep.


def sweep() -> None:
    due_jobs = Job.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    for job in list(due_jobs.exclude(token=None)):
        stages.recover(invoice_id=job.invoice_id)
    for job in due_jobs[:BATCH]:
        wake(job.stage, job.invoice_id)
    deliveries.give_up_on_lost_senders()
    for delivery_id in deliveries.due().order_by("due_at").values_list("pk", flat=True)[:BATCH]:
        wake("deliver", delivery_id)
    for mailbox_id in mailboxes.due().values_list("pk", flat=True):
        wake("poll_mailbox", mailbox_id)
    heartbeats.note_sweep()
    recovery.retry_nightly()
    recovery.alert_if_piling_up()
