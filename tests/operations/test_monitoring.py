"""The health check, the metrics and the status page."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from unittest import mock

import httpx
import pytest
from django.db import OperationalError, connection
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from reviews.audit.models import Event
from reviews.intake.models import Mailbox
from reviews.invoices.services import leases
from reviews.notifications.models import Delivery, Webhook
from reviews.operations.services import monitoring
from reviews.processing.models import Heartbeat, Job, Stage
from reviews.processing.services import heartbeats, sweeper
from tests.support.invoices import invoice_in, run
from tests.support.machine import wait_until
from tests.support.pages import signed_in, text, url

BEARER = {"Authorization": "Bearer s3cret"}


@pytest.fixture
def clock(db, time_machine, settings):
    settings.METRICS_TOKEN = "s3cret"
    time_machine.move_to("2026-03-16 09:00 +0000", tick=False)
    return lambda **span: time_machine.shift(timedelta(**span))


def figures(page):
    """By name, followed by the labels' values in the order of their names."""
    return {
        " ".join([s.name.removeprefix("invoiceflow_"), *(v for _, v in sorted(s.labels.items()))]): s.value
        for family in text_string_to_metric_families(page)
        for s in family.samples
    }


def test_the_health_check_fails_with_the_database(db):
    with connection.execute_wrapper(mock.Mock(side_effect=OperationalError)):
        assert Client().get("/healthz").status_code == 503


def test_the_metrics_are_off_without_a_token_and_need_that_token(db, settings):
    settings.METRICS_TOKEN = ""
    assert Client().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "s3cret"
    for wrong in ("", "Bearer", "Bearer s3cre", "Basic s3cret", "Bearer é"):
        assert signed_in("admin").get("/metrics", headers={"Authorization": wrong}).status_code == 401


def test_the_metrics_count_what_the_database_holds(clock, django_assert_max_num_queries):
    invoice_in("failed"), invoice_in("received")
    checked, running = invoice_in("extracted"), invoice_in("received")
    clock(seconds=8)
    run(checked, Stage.SCREEN)
    leases.claim(running.pk, Stage.READ)
    heartbeats.record_heartbeat(queues=["reading"])
    Delivery.objects.create(event=Event.objects.last(), channel="mail")
    mailbox = Mailbox.objects.create(host="localhost", port=993, last_error="It refused the password.")
    clock(seconds=2)
    with django_assert_max_num_queries(15):
        found = figures(Client().get("/metrics", headers=BEARER).text)
    expected = {
        "invoices received": 2,
        "invoices paid": 0,
        "open_failures rejected": 1,
        "queue_jobs reading read waiting": 1,
        "queue_jobs reading read running": 1,
        "queue_age_seconds reading read": 10,
        "stage_latency_seconds 50 screen": 0,
        "stage_latency_seconds 99 screen": 8,
        "workers reading": 1,
        "workers default": 0,
        "sweeper_last_seen_timestamp_seconds": 0,
        "deliveries mail pending": 1,
        "delivery_age_seconds mail": 2,
        f"mailbox_up {mailbox.pk}": 0,
    }
    assert {name: found[name] for name in expected} == expected


def test_the_status_page_says_what_is_down_and_what_to_do(clock, settings):
    client, queues = signed_in("auditor"), list(settings.CELERY_TASK_QUEUES)

    def page():
        return text(client.get(url("status")))

    assert "No worker is running, so nothing is read" in page()
    heartbeats.record_heartbeat(queues=queues)
    sweeper.sweep()
    assert "Everything is running." in page()

    Job.objects.filter(invoice=invoice_in("received")).delete()
    invoice_in("received")
    Mailbox.objects.create(host="localhost", port=993, username="ap", last_error="It refused the password.")
    Delivery.objects.create(event=Event.objects.last(), channel="mail", status="unknown")
    Heartbeat.objects.update(host="killed")
    clock(minutes=11)
    heartbeats.record_heartbeat(queues=queues[:-1])
    Heartbeat.objects.update(version="0.0.1")
    shown = page()
    for words in (
        "Silent",
        f"No worker takes the queue “{queues[-1]}”",
        "The sweeper is not running",
        "Reading is 11 minutes behind",
        "another version",
        "1 invoice is stuck",
        "Mail cannot be fetched from ap on localhost",
        "Mail: 1 may not have arrived",
    ):
        assert words in shown
    clock(hours=1)
    heartbeats.record_heartbeat(queues=queues)
    assert "killed" not in page()


def test_no_page_calls_a_mailbox_working_while_nothing_fetches_from_it(clock):
    Mailbox.objects.create(host="localhost", port=993)
    clock(hours=1)
    for page in ("status", "dashboard", "mailboxes"):
        assert "Not being fetched" in text(signed_in("admin").get(url(page))), page


def test_what_waits_for_a_paused_webhook_is_counted_but_is_not_late(clock):
    Webhook.objects.create(name="ERP", states=["received"], is_paused=True)
    invoice_in("received")
    Delivery.objects.create(event=Event.objects.last(), channel="mail")
    clock(minutes=11)

    def outboxes():
        return {each.channel: (each.counts["pending"], each.is_late) for each in monitoring.outboxes()}

    assert outboxes() == {"mail": (1, True), "webhook": (1, False)}
    Webhook.objects.update(is_paused=False)
    assert outboxes()["webhook"] == (1, True)


def test_a_real_worker_and_sweeper_show_their_heartbeats_and_the_worker_signs_off(installation):
    installation.environment["INVOICEFLOW_METRICS_TOKEN"] = "s3cret"

    def is_all_running():
        found = figures(httpx.get(f"{installation.url}/metrics", headers=BEARER, trust_env=False).text)
        workers = [count for name, count in found.items() if name.startswith("workers ")]
        return set(workers) == {1} and found["sweeper_last_seen_timestamp_seconds"]

    with installation.serving():
        wait_until(is_all_running, lambda: installation.output, pause=0.5)
    with closing(sqlite3.connect(installation.home / "db.sqlite3")) as database:
        assert database.execute("SELECT * FROM reviews_heartbeat").fetchall() == []
