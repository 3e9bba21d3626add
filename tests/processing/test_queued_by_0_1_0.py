"""Celery messages and job rows that release 0.1.0 left in the queue still run."""

from unittest import mock

import pytest

from invoiceflow.celery import app
from reviews.intake.services import mailboxes
from reviews.processing.models import Job
from tests.support.bills import make_bill, reading_of
from tests.support.invoices import actions, invoice_in, reader_gives

pytestmark = pytest.mark.django_db


def deliver(task, *arguments):
    app.tasks[f"reviews.tasks.{task}"](*arguments)


@pytest.mark.parametrize(
    ("stage", "state"), [("read", "received"), ("ocr", "received"), ("screen", "extracted")]
)
def test_a_queued_job_takes_its_invoice_through_screening(manager, stage, state):
    invoice = invoice_in(state)
    Job.objects.all().delete()
    Job.objects.create(invoice=invoice, stage=stage)
    with reader_gives(reading_of(make_bill())):
        deliver(stage, invoice.pk)
    assert (actions(invoice), Job.objects.count()) == (["receive", "read", "request_approval"], 0)


def test_a_queued_poll_reaches_its_mailbox():
    with mock.patch.object(mailboxes, "poll", autospec=True) as poll:
        deliver("poll_mailbox", 7)
    poll.assert_called_once_with(mailbox_id=7)


@pytest.mark.parametrize(
    "task", ["send_mail", "send_webhooks", "scan_folder", "sweep", "enforce_deadlines", "clear_expired"]
)
def test_a_periodic_task_runs_without_arguments(task):
    deliver(task)
