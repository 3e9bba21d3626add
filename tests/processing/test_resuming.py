"""The nightly retry, the alert when failures pile up, and `invoiceflow resume`."""

import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.management import CommandError, call_command

from extraction.errors import DocumentError
from reviews.audit.models import AuditHead
from reviews.audit.services import verification
from reviews.checks.services import checking
from reviews.core.errors import RefusedError
from reviews.intake.services import intake
from reviews.invoices.models import Invoice, Source
from reviews.invoices.services import leases
from reviews.invoices.services.leases import LeaseLostError
from reviews.notifications.models import Notice
from reviews.processing.models import Job, Stage
from reviews.processing.rules import nightly_retry
from reviews.processing.services import failures, recovery, sweeper
from tests.support.bills import make_bill, make_pdf, pdf_of, reading_of
from tests.support.invoices import actions, fresh, invoice_in, read_only, reader_gives, run
from tests.support.people import set_policy
from tests.support.servers import make_mail

pytestmark = pytest.mark.django_db


def broken(invoice=None, error=None):
    with reader_gives(error or RuntimeError()):
        invoice = run(invoice or invoice_in("received"), Stage.READ)
    assert invoice.state == "failed"
    return invoice


def resume(*arguments):
    output = io.StringIO()
    call_command("resume", *map(str, arguments), stdout=output)
    return output.getvalue().splitlines()


def test_a_technical_failure_is_retried_once_each_night_until_its_cap(time_machine):
    set_policy(time_zone="Asia/Tokyo")
    time_machine.move_to("2026-03-16 09:00 +0000", tick=False)
    invoice = broken()
    for night in range(nightly_retry.MAX_RETRIES + 1):
        time_machine.move_to(f"2026-03-{16 + night} 16:59 +0000", tick=False)  # 01:59 in Tokyo.
        sweeper.sweep()
        assert fresh(invoice).state == "failed"
        time_machine.shift(timedelta(minutes=1))
        sweeper.sweep()
        if night < nightly_retry.MAX_RETRIES:
            broken(invoice)
        sweeper.sweep()
        assert fresh(invoice).state == "failed"
    assert actions(invoice).count("retry_reading") == nightly_retry.MAX_RETRIES


def test_a_missed_night_is_made_up_and_nothing_but_open_technical_failures_is_retried(time_machine, admin):
    technical, closed, newer, cancelled = broken(), broken(), broken(), invoice_in("received")
    failures.close(invoice_id=closed.pk, actor=admin)
    failures.cancel(invoice_id=cancelled.pk, actor=admin, note="Not ours.")
    Invoice.objects.filter(pk=newer.pk).update(reader_version="999")
    broken(error=DocumentError("It is damaged.")), invoice_in("failed")
    time_machine.move_to(datetime.now(UTC) + timedelta(days=3))
    sweeper.sweep()
    assert list(Invoice.objects.exclude(state="failed")) == [technical]


@pytest.mark.parametrize("day", ["2026-03-28", "2026-10-24"])
def test_a_change_of_the_clocks_neither_skips_nor_repeats_a_night(day):
    noon = datetime.fromisoformat(f"{day}T12:00Z")
    moments = [noon + timedelta(minutes=10 * step) for step in range(144)]
    hours = [nightly_retry.last_retry_time(moment, ZoneInfo("Europe/Berlin")) for moment in moments]
    assert (len(set(hours)), hours) == (2, sorted(hours))


def test_the_admins_are_told_once_of_each_pile_of_failures(admin, monkeypatch):
    monkeypatch.setattr(recovery, "FAILURE_ALERT_THRESHOLD", 3)

    def alerts_after(*invoices):
        sweeper.sweep(), sweeper.sweep()
        return Notice.objects.filter(user=admin, event__action="failures_piling_up").count()

    assert (alerts_after(broken(), broken()), alerts_after(broken()), alerts_after(broken())) == (0, 1, 1)
    for invoice in Invoice.objects.all():
        failures.close(invoice_id=invoice.pk, actor=admin)
    assert (alerts_after(), alerts_after(broken(), broken(), broken())) == (1, 2)


def test_resume_continues_each_stuck_invoice_and_repeats_no_finished_stage(time_machine, monkeypatch):
    bill = make_bill()
    lost, lapsed, failed = invoice_in("extracted"), invoice_in("received"), invoice_in("extracted")
    with monkeypatch.context() as patch:
        patch.setattr(checking, "link_invoice", None)
        assert run(failed, Stage.SCREEN).state == "failed"
    Job.objects.filter(invoice=lost).delete()
    lease = leases.claim(lapsed.pk, Stage.READ)
    time_machine.move_to(datetime.now(UTC) + timedelta(minutes=1))
    busy, queued = invoice_in("received"), invoice_in("received")
    leases.claim(busy.pk, Stage.READ)

    head = AuditHead.load().number
    assert resume("--dry-run") == [
        f"#{lost.pk}: The job had been lost. Processing would resume with checking.",
        f"#{lapsed.pk}: The worker had stopped. Processing would resume with reading.",
        f"#{failed.pk}: The failure was technical. Processing would resume with checking.",
    ]
    assert all("Nothing was changed" in line for line in resume(busy.pk, queued.pk))
    assert AuditHead.load().number == head

    resume(lapsed.pk)
    with pytest.raises(LeaseLostError), lease.commit():
        pass
    with reader_gives(reading_of(bill)):
        assert read_only(lapsed).state == "extracted"
    assert resume("--wait")[-2:] == [f"#{each.pk} is now awaiting_approval." for each in (lost, failed)]
    for invoice in (lost, lapsed, failed):
        assert (actions(invoice).count("resume"), actions(invoice).count("read")) == (1, 1)
    assert (resume(), list(verification.find_problems())) == (["No invoice is stuck."], [])


def test_a_scan_whose_worker_stopped_resumes_on_the_ocr_queue():
    invoice = invoice_in("received")
    Job.objects.update(stage=Stage.OCR)
    leases.claim(invoice.pk, Stage.OCR).extend(timedelta())
    assert resume() == [f"#{invoice.pk}: The worker had stopped. Processing resumes with reading by OCR."]
    assert leases.claim(invoice.pk, Stage.OCR).attempt == 1


def test_a_file_that_waits_for_the_rest_of_its_mail_is_not_stuck(supplier):
    mail = make_mail({"a.pdf": make_pdf(), "b.pdf": pdf_of(make_bill())})
    first, _ = intake.receive(file=io.BytesIO(mail), name="a.eml", source=Source.UPLOAD).invoices
    with reader_gives(reading_of(make_bill())):
        run(first, Stage.READ)
    assert resume() == ["No invoice is stuck."]
    assert "other files of its mail" in resume(first.pk)[0]


def test_resume_refuses_with_a_reason_and_still_does_the_rest(admin):
    workflow, reader, closed, fine = broken(), invoice_in("extracted"), broken(), broken()
    Invoice.objects.filter(pk=workflow.pk).update(workflow_version=99)
    Invoice.objects.filter(pk=reader.pk).update(reader_version="99")
    Job.objects.filter(invoice=reader).delete()
    failures.close(invoice_id=closed.pk, actor=admin)
    reasons = {
        workflow.pk: "version 99 of the workflow",
        reader.pk: "version 99 of the reader",
        closed.pk: "has closed",
        invoice_in("failed").pk: "not a technical failure",
        10**30: "There is no invoice",
    }
    head = AuditHead.load().number
    for pk, reason in reasons.items():
        with pytest.raises(CommandError, match=reason):
            resume(pk)
    with pytest.raises(RefusedError, match="Upgrade first"):
        failures.retry(invoice_id=workflow.pk, actor=admin)
    assert AuditHead.load().number == head
    with pytest.raises(CommandError, match="2 of 3 cannot be resumed"):
        resume()
    assert fresh(fine).state == "received"
