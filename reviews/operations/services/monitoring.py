"""Figures on queues, workers and the outbox. They come from the database, so every process agrees."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from django.conf import settings
from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from reviews.audit.models import Event
from reviews.intake.models import Mailbox
from reviews.invoices.models import Invoice, State, Stay
from reviews.invoices.services.transitions import STAGE_FOR_STATE
from reviews.notifications.models import Delivery, Webhook
from reviews.processing.models import Heartbeat, Job, Stage

POLL_IS_LATE = timedelta(minutes=5)  # A poll this late, with no error, means that no worker is running.
WORK_IS_LATE = timedelta(minutes=10)
RECENT_FAILURE = timedelta(days=7)  # After that, an admin has evidently chosen not to resend.
LATENCY_WINDOW = timedelta(hours=1)
LATENCY_SAMPLE = 1000  # Only the latest are used, so that a busy hour costs no more than a quiet one.
PERCENTILES = (50, 90, 99)
UNSENT = tuple(status for status in Delivery.Status if status != Delivery.Status.SENT)


@dataclass(frozen=True, slots=True)
class StageBacklog:
    """The jobs of one stage."""

    stage: Stage
    queue: str
    waiting: int = 0  # Includes jobs whose worker has stopped.
    running: int = 0
    delayed: int = 0  # Until their next attempt is due.
    waiting_since: datetime | None = None

    @property
    def is_late(self) -> bool:
        return _is_late(self.waiting_since)


@dataclass(frozen=True, slots=True)
class OutboxStatus:
    """The unsent deliveries of one channel."""

    channel: Delivery.Channel
    counts: dict[str, int]  # By status.
    waiting_since: datetime | None
    stopped: int  # Recent deliveries that failed, or may have, and wait for an admin.

    @property
    def is_late(self) -> bool:
        return _is_late(self.waiting_since)


def invoices_by_state() -> dict[str, int]:
    counts = Invoice.objects.order_by().values_list("state").annotate(count=Count("*"))
    return dict.fromkeys(State.values, 0) | dict(counts)


def workers_by_queue(workers: list[Heartbeat]) -> dict[str, int]:
    alive = [worker for worker in workers if worker.is_alive]
    return {queue: sum(queue in worker.queues for worker in alive) for queue in settings.CELERY_TASK_QUEUES}


def backlogs() -> list[StageBacklog]:
    is_due = Q(due_at__lte=timezone.now())
    rows = Job.objects.values("stage").annotate(
        waiting=Count("pk", filter=is_due),
        running=Count("pk", filter=~is_due & Q(token__isnull=False)),
        delayed=Count("pk", filter=~is_due & Q(token=None)),
        waiting_since=Min("due_at", filter=is_due),
    )
    figures = {row["stage"]: dict(row) for row in rows}
    return [
        StageBacklog(**figures.get(stage, {}) | {"stage": stage, "queue": _queue_for(stage)})
        for stage in Stage
    ]


def latencies() -> dict[Stage, dict[int, float]]:
    """Seconds from being queued to being done, by percentile. Stages with no recent work are left out."""
    found = {}
    for state, stage in STAGE_FOR_STATE.items():
        recent = Stay.objects.filter(state=state, ended_at__gte=timezone.now() - LATENCY_WINDOW)
        if spent := sorted(
            recent.order_by("-ended_at").values_list("milliseconds", flat=True)[:LATENCY_SAMPLE]
        ):
            found[stage] = {rank: spent[ceil(len(spent) * rank / 100) - 1] / 1000 for rank in PERCENTILES}
    return found


def outboxes() -> list[OutboxStatus]:
    now, status = timezone.now(), Delivery.Status
    paused = Webhook.objects.filter(is_paused=True)  # A paused webhook's deliveries are not late.
    is_due = Q(status=status.PENDING, due_at__lte=now) & ~Q(webhook__in=paused)
    has_stopped = Q(status__in=[status.FAILED, status.UNKNOWN], due_at__gte=now - RECENT_FAILURE)
    found = []
    for channel in Delivery.Channel:
        counts = Delivery.objects.filter(channel=channel, status__in=UNSENT).aggregate(
            since=Min("due_at", filter=is_due),
            stopped=Count("pk", filter=has_stopped),
            **{each.value: Count("pk", filter=Q(status=each)) for each in UNSENT},
        )
        since, stopped = counts.pop("since"), counts.pop("stopped")
        found.append(OutboxStatus(channel, counts, since, stopped))
    return found


def unpolled_mailboxes() -> QuerySet[Mailbox]:
    return Mailbox.objects.filter(enabled=True, poll_due_at__lt=timezone.now() - POLL_IS_LATE).only("pk")


def last_backup_at() -> datetime | None:
    return max(
        Event.objects.filter(action="make_backup").order_by().values_list("at", flat=True), default=None
    )


def _queue_for(stage: Stage) -> str:
    route = settings.CELERY_TASK_ROUTES.get(f"reviews.tasks.{stage}", {})
    return route.get("queue", settings.CELERY_TASK_DEFAULT_QUEUE)


def _is_late(since: datetime | None) -> bool:
    return since is not None and timezone.now() - since > WORK_IS_LATE
