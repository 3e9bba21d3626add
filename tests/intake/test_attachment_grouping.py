"""Attachments are grouped the same way in any reading order. These tests use the real reader."""

import io
import json
import uuid
from itertools import permutations

import pytest
from django.core.management import call_command

from reviews.audit.services import verification
from reviews.core.retry import MAX_ATTEMPTS
from reviews.intake.services import intake
from reviews.invoices.models import Invoice, Source
from reviews.processing.models import Job, Stage
from reviews.processing.services import failures
from tests.extraction.einvoice_samples import UBL
from tests.support.bills import SELLER, make_bill, make_pdf, pdf_of, text_pdf
from tests.support.invoices import actions, codes, fresh, invoice_in, process, receive, run
from tests.support.pages import signed_in, text, url
from tests.support.servers import make_mail

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("company", "supplier")]

TIMESHEET = text_pdf("Timesheet", "Week 11", "Monday 8.0 h", "Tuesday 7.5 h", "Total hours 15.5")
TERMS = text_pdf(
    "Terms and Conditions", "1. Every invoice is due in 30 days.", "2. Late payment costs 40.00 EUR"
)


def mailed(files):
    return intake.receive(file=io.BytesIO(make_mail(files)), name="a.eml", source=Source.MAIL).invoices


def settled(files, order=None):
    invoices = mailed(files)
    for index in [*(order or range(len(invoices)))] * 2:
        process(invoices[index])
    return [fresh(invoice) for invoice in invoices]


def listed():
    call_command("invoices", "--json", stdout=(output := io.StringIO()))
    return [json.loads(line)["file_name"] for line in output.getvalue().splitlines()]


def printed_twin(total="1,190.00"):
    lines = ["Invoice", "Möwe & Sohn GmbH", "Invoice number: R-2041", "Invoice date: 5 March 2025"]
    return text_pdf(*lines, f"Total: {total} EUR")


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_timesheet_and_terms_support_their_invoice(order, admin, manager):
    hours, invoice, terms = settled(
        {"hours.pdf": TIMESHEET, "bill.pdf": make_pdf(), "terms.pdf": TERMS}, order
    )
    assert (listed(), list(invoice.supporting_files.all())) == (["bill.pdf"], [hours, terms])
    assert invoice.state in ("needs_review", "awaiting_approval")
    assert [*Invoice.objects.open_failures(), *Job.objects.all(), *admin.notices.all()] == []


@pytest.mark.parametrize("order", list(permutations(range(2))))
def test_a_pdf_takes_the_data_of_its_xml_twin(order):
    xml, pdf = settled({"data.xml": UBL.encode(), "bill.pdf": printed_twin()}, order)
    assert (listed(), xml.supports, pdf.iban) == (["bill.pdf"], pdf, "DE89370400440532013000")
    assert list(verification.find_problems()) == []


def test_a_twin_that_disagrees_with_the_page_is_reviewed():
    _, pdf = settled({"data.xml": UBL.encode(), "bill.pdf": printed_twin("1,290.00")})
    assert (listed(), "xml_differs_from_page" in codes(pdf)) == (["bill.pdf"], True)


def test_nothing_that_may_be_another_bill_is_filed_away():
    files = {
        "first.pdf": make_pdf(),
        "second.pdf": make_pdf(),
        "credit.pdf": make_pdf(kind="credit_note"),
        "other.xml": UBL.encode(),
        "untitled.pdf": text_pdf("Northwind Paper Ltd", "No. 7781", "Please pay 80.00 EUR"),
        "blank.pdf": text_pdf(""),
        "locked.pdf": text_pdf("Invoice", password="secret"),
    }
    settled(files)
    assert (listed(), Job.objects.count()) == (list(files), 0)


@pytest.mark.parametrize(
    "lines",
    [
        ("Invoice", "Joe's Windows", "14 March 2026", "Front and back, 45 pounds please"),
        ("Szamla", "Kovacs Kft", "Sorszam KV/2026/118", "Fizetendo 45 000"),
        ("Northwind Paper Ltd", "No. 7781", "Please pay 80.00 EUR"),
        ("",),
    ],
)
def test_a_badly_read_invoice_is_not_filed_with_the_only_good_one(lines):
    settled({"good.pdf": make_pdf(), "bad.pdf": text_pdf(*lines)})
    assert listed() == ["good.pdf", "bad.pdf"]


def test_a_timesheet_that_quotes_its_invoice_is_filed_with_that_one():
    bill = make_bill()
    hours = text_pdf(
        f"Timesheet for invoice {bill.number}", "Date: 14 March 2026", "Monday 8.0", "Total 15.50"
    )
    _, second, filed = settled({"a.pdf": make_pdf(), "b.pdf": pdf_of(bill), "hours.pdf": hours})
    assert filed.supports == second


def test_cancelling_an_unread_file_releases_the_others(reviewer):
    first, second = mailed({"a.pdf": make_pdf(), "b.pdf": make_pdf()})
    assert run(run(first, Stage.READ), Stage.SCREEN).state == "extracted"
    failures.cancel(invoice_id=second.pk, actor=reviewer, note="Not ours.")
    assert process(first).state in ("needs_review", "awaiting_approval")


def test_a_file_whose_workers_keep_dying_releases_the_others():
    first, second = mailed({"a.pdf": make_pdf(), "b.pdf": make_pdf()})
    run(first, Stage.READ)
    Job.objects.filter(invoice=second).update(token=uuid.uuid4(), attempts=MAX_ATTEMPTS)
    assert process(second).failure_reason == "attempts_exhausted"
    assert process(first).state in ("needs_review", "awaiting_approval")


@pytest.mark.parametrize("kind", ["reminder", "statement"])
def test_a_notice_is_filed_as_not_payable_and_shows_the_state_of_what_it_names(kind):
    paid = invoice_in("paid")
    notice = process(receive(make_pdf(kind=kind, number=paid.invoice_number)))
    assert (notice.filed_as, notice.failure_reason, bool(notice.closed_at)) == (kind, "not_an_invoice", True)
    assert f"Named in this document · #{paid.pk} · 120.00 EUR Paid" in text(
        signed_in("reviewer").get(url("invoice", notice))
    )
    assert ("reminder_received" in actions(paid)) == (kind == "reminder")


@pytest.mark.parametrize("kind", ["reminder", "statement"])
def test_a_notice_of_an_invoice_that_never_came_tells_the_reviewers(kind, reviewer):
    process(receive(make_pdf(kind=kind)))
    assert (
        reviewer.notices.latest("pk").text
        == f"A {kind} from {SELLER.name} names no invoice that has been received."
    )
