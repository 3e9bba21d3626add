"""The Prometheus gauges, read from the database for each scrape."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from invoiceflow import __version__
from reviews.intake.models import Mailbox
from reviews.invoices.models import Reason
from reviews.operations.services import monitoring
from reviews.processing.models import Heartbeat, Sweeper
from reviews.processing.services import recovery


class MetricsCollector(Collector):
    """Labels are codes, ids and host names, never anything from an invoice."""

    def collect(self) -> Iterator[Metric]:
        yield _gauge("info", "The version of the web server.", "version", {__version__: 1})
        yield from _invoice_gauges()
        yield from _queue_gauges()
        yield from _worker_gauges()
        yield from _mail_gauges()


def _invoice_gauges() -> Iterator[Metric]:
    yield _gauge("invoices", "Invoices in each state.", "state", monitoring.invoices_by_state())
    failures = dict.fromkeys(Reason, 0) | recovery.open_failures_by_reason()
    yield _gauge("open_failures", "Failures that no admin has closed.", "reason", failures)


def _queue_gauges() -> Iterator[Metric]:
    backlogs = monitoring.backlogs()
    depths = {
        (each.queue, each.stage, status): getattr(each, status)
        for each in backlogs
        for status in ("waiting", "running", "delayed")
    }
    yield _gauge("queue_jobs", "Invoices that need a worker.", "queue stage status", depths)
    ages = {(each.queue, each.stage): _age(each.waiting_since) for each in backlogs}
    yield _gauge("queue_age_seconds", "How long the oldest has waited for a worker.", "queue stage", ages)
    latencies = {
        (stage, rank): seconds
        for stage, percentiles in monitoring.latencies().items()
        for rank, seconds in percentiles.items()
    }
    yield _gauge(
        "stage_latency_seconds", "From queued to done, in the last hour.", "stage percentile", latencies
    )


def _worker_gauges() -> Iterator[Metric]:
    workers = list(Heartbeat.objects.all())
    yield _gauge("workers", "Live workers on each queue.", "queue", monitoring.workers_by_queue(workers))
    beats = {(worker.host, worker.pid): _timestamp(worker.seen_at) for worker in workers}
    yield _gauge("worker_last_seen_timestamp_seconds", "Each worker's last heartbeat.", "host pid", beats)
    swept, backed_up = _timestamp(Sweeper.load().seen_at), _timestamp(monitoring.last_backup_at())
    yield _gauge("sweeper_last_seen_timestamp_seconds", "The last sweep, or 0.", "", {(): swept})
    yield _gauge(
        "last_backup_timestamp_seconds", "The last backup without faults, or 0.", "", {(): backed_up}
    )


def _mail_gauges() -> Iterator[Metric]:
    outboxes = monitoring.outboxes()
    unsent = {(each.channel, status): count for each in outboxes for status, count in each.counts.items()}
    yield _gauge("deliveries", "Unsent deliveries.", "channel status", unsent)
    ages = {each.channel: _age(each.waiting_since) for each in outboxes}
    yield _gauge("delivery_age_seconds", "How long the oldest has been due.", "channel", ages)
    mailboxes, unpolled = Mailbox.objects.filter(enabled=True), monitoring.unpolled_mailboxes()
    working = {each.pk: not (each.last_error or each in unpolled) for each in mailboxes}
    yield _gauge("mailbox_up", "Whether mail is being fetched from each enabled mailbox.", "mailbox", working)
    fetched = {each.pk: _timestamp(each.last_success_at) for each in mailboxes}
    yield _gauge("mailbox_last_success_timestamp_seconds", "The last fetch, or 0.", "mailbox", fetched)


def _gauge(name: str, description: str, labels: str, values: Mapping[Any, float]) -> Metric:
    """A key of `values` is one label's value, or a tuple with a value for each."""
    gauge = GaugeMetricFamily(f"invoiceflow_{name}", description, labels=labels.split())
    for key, value in values.items():
        gauge.add_metric([str(part) for part in (key if isinstance(key, tuple) else [key])], value)
    return gauge


def _age(since: datetime | None) -> float:
    return (timezone.now() - since).total_seconds() if since else 0


def _timestamp(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0
