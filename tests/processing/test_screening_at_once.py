"""A worker screens what it has read in the same transaction, and a fault there never loses the reading."""

import io
from datetime import date, timedelta
from decimal import Decimal
from unittest import mock

import pytest
from django.core.management import call_command
from django.db import OperationalError

from reviews import tasks
from reviews.approvals.services import rounds
from reviews.intake.services import intake
from reviews.invoices.models import Source, StoredReading
from reviews.processing.models import Job, Stage
from tests.support.bills import make_bill, pdf_of, reading_of
from tests.support.invoices import actions, correct, fresh, invoice_in, process, reader_gives, run, submit
from tests.support.servers import make_mail


@pytest.fixture
def invoice(manager):
    return invoice_in("received")


@pytest.fixture
def read(django_capture_on_commit_callbacks):
    """Runs the task, and gives the names of those that it queued."""

    def queued(invoice):
        with (
            reader_gives(reading_of(make_bill())),
            mock.patch("celery.Celery.send_task") as send,
            django_capture_on_commit_callbacks(execute=True),
        ):
            tasks.read(invoice.pk)
        return [call.args[0] for call in send.call_args_list]

    return queued


def test_one_task_makes_both_moves_and_queues_nothing(invoice, read):
    assert (read(invoice), Job.objects.count()) == ([], 0)
    assert actions(invoice) == ["receive", "read", "request_approval"]
    assert sorted(invoice.stays.values_list("state", flat=True)) == ["extracted", "received"]


def test_reading_and_screening_take_few_queries(invoice, read, django_assert_max_num_queries):
    """Queries are most of what a worker costs beside its reader; see docs/developing/benchmarks.md."""
    earlier = invoice_in("needs_review", printed_total=Decimal("120.01"), issued=date(2026, 1, 5))
    submit(correct(earlier, confirm=["total"]))  # Its supplier has a history, as most do.
    with django_assert_max_num_queries(50):
        read(invoice)


@pytest.mark.parametrize("fault", [OperationalError("gone"), ValueError("GB33BUKB20201555555555")])
def test_a_fault_in_screening_keeps_the_reading_and_queues_the_screening(invoice, read, fault, caplog):
    with mock.patch.object(rounds, "notify_approvers", side_effect=fault):  # After the transition.
        assert read(invoice) == ["reviews.tasks.screen"]
    invoice = fresh(invoice)
    assert (invoice.state, invoice.total, StoredReading.objects.count()) == ("extracted", 120, 1)
    assert (invoice.job.stage, invoice.job.attempts, invoice.rounds.count()) == ("screen", 0, 0)
    assert ("postponed" in caplog.text, "GB33" in caplog.text) == (True, False)
    assert actions(run(invoice, Stage.SCREEN)) == ["receive", "read", "request_approval"]
    call_command("verify_audit")


def mailed(*bills):
    mail = make_mail({f"{index}.pdf": pdf_of(bill) for index, bill in enumerate(bills)})
    return intake.receive(file=io.BytesIO(mail), name="a.eml", source=Source.MAIL).invoices


def test_the_only_bill_of_a_mail_is_screened_at_once(supplier, manager, read):
    (invoice,) = mailed(make_bill())
    assert (read(invoice), fresh(invoice).state) == ([], "awaiting_approval")


def test_the_bills_of_one_mail_are_screened_in_their_order(supplier, manager):
    original = make_bill(number="A-100")
    copy = make_bill(number="A-100", issued=original.issued + timedelta(days=1))
    first, second = mailed(original, copy)
    with reader_gives(reading_of(original), reading_of(copy, unsure=["total"])):
        assert (process(first).state, fresh(second).state) == ("awaiting_approval", "needs_review")
