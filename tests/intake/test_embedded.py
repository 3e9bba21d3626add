"""Each invoice inside a PDF is found, once, and what only supports one stays a supporting file."""

import io
from unittest import mock

import pytest
from django.core.management import call_command

from extraction.limits import Limits
from extraction.pages.files import embedded_files
from extraction.sandbox import Sandbox
from reviews.audit.services import verification
from reviews.intake.mail import limits
from reviews.intake.models import Mail, MailPart
from reviews.intake.services import intake, mailroom
from reviews.invoices.models import Invoice, Source
from reviews.processing.models import Job, Stage
from tests.extraction.einvoice_samples import UBL
from tests.extraction.pages.test_picture_types import HEIC
from tests.intake.papers import COVER, holding, live, mail_in, take_in, work
from tests.intake.test_attachment_grouping import TIMESHEET, listed, printed_twin
from tests.intake.test_unpack import zipped
from tests.support.bills import STRANGER, make_bill, make_pdf, pdf_of
from tests.support.invoices import codes, receive, run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("company", "supplier")]

XML, OTHER_XML = UBL.encode(), UBL.replace("R-2041", "R-2077").encode()
SHEET = zipped({"[Content_Types].xml": b"<a/>"})


@pytest.mark.parametrize("way", [take_in, lambda pdf: mail_in({"all.pdf": pdf})], ids=["alone", "by mail"])
def test_each_invoice_of_a_portfolio_is_found(way):
    bills = make_bill(), make_bill(supplier=STRANGER)
    cover, *found = way(holding(COVER, {"a.pdf": pdf_of(bills[0]), "b.zip": zipped({"b": pdf_of(bills[1])})}))
    assert (cover.filed_as, live(found)) == ("ignored", sorted(bill.number for bill in bills))
    assert [*Mail.objects.tasks(), *Invoice.objects.open_failures(), *verification.find_problems()] == []


def test_an_invoice_inside_an_invoice_is_found_and_a_timesheet_supports_it():
    outer, inner = make_bill(), make_bill()
    take_in(holding(pdf_of(outer), {"hours.pdf": TIMESHEET, "next.pdf": pdf_of(inner), "photo": HEIC}))
    assert live() == sorted([outer.number, inner.number, "4471"])


def test_a_timesheet_inside_an_invoice_is_its_supporting_file():
    bill, hours = take_in(holding(make_pdf(), {"hours.pdf": TIMESHEET}))
    assert (hours.supports, listed(), Mail.objects.tasks().count()) == (bill, ["file.pdf"], 0)


def test_a_pdf_with_only_its_own_einvoice_is_one_plain_invoice():
    (invoice,) = take_in(holding(printed_twin(), {"factur-x.xml": XML, "again.xml": XML}))
    assert (invoice.iban, invoice.mail) == ("DE89370400440532013000", None)


@pytest.mark.parametrize("files", [{"a.xml": XML, "b.xml": OTHER_XML}, {"a.xml": OTHER_XML, "b.xml": XML}])
def test_a_second_einvoice_is_found_whichever_comes_first(files):
    page, *_ = take_in(holding(printed_twin(), files))
    assert (live(), page.invoice_number) == (["R-2041", "R-2077"], "R-2041")
    assert "xml_differs_from_page" not in codes(page)


def test_the_einvoice_in_a_portfolio_goes_with_its_pdf_and_not_with_the_cover():
    take_in(holding(COVER, {"a.xml": XML, "b.pdf": printed_twin()}))
    assert (listed(), live()) == (["b.pdf"], ["R-2041"])


def test_an_einvoice_that_is_nothing_like_its_page_is_reviewed_and_can_be_taken_too(reviewer):
    (page,) = take_in(holding(make_pdf(), {"other.xml": XML}))
    assert ("xml_differs_from_page" in codes(page), page.mail.is_task) == (True, True)
    mailroom.make_invoice_from_part(part_id=MailPart.objects.get(file_name="other.xml").pk, actor=reviewer)
    assert (Invoice.objects.count(), Mail.objects.tasks().count()) == (2, 0)


def test_a_spreadsheet_is_a_task_unless_it_is_an_einvoices_annex():
    (plain,) = take_in(holding(make_pdf(), {"march.xlsx": SHEET}))
    (hybrid,) = take_in(holding(printed_twin(), {"a.xml": XML, "march.xlsx": SHEET}))
    assert (plain.mail.is_task, hybrid.mail.is_task, hybrid.mail.parts.last().outcome) == (
        True,
        False,
        "kept",
    )


def test_a_portfolio_that_comes_again_makes_no_second_invoice():
    portfolio = holding(COVER, {"a.pdf": make_pdf(), "b.pdf": make_pdf()})
    first, again = take_in(portfolio), take_in(portfolio)
    assert (len(live(first)), live(again), Mail.objects.tasks().count()) == (2, [], 0)


def test_a_crash_while_the_files_are_entered_neither_loses_nor_doubles_one():
    cover, enter = receive(holding(COVER, {"a.pdf": make_pdf(), "b.pdf": make_pdf()})), intake.create_invoice
    steps = iter([enter, mock.Mock(side_effect=OSError)])
    with mock.patch.object(intake, "create_invoice", lambda *arguments: next(steps)(*arguments)):
        assert (run(cover, Stage.READ).state, Invoice.objects.count()) == ("received", 1)
    Job.objects.update(due_at=cover.received_at)
    work()
    assert (len(live()), Invoice.objects.count(), list(verification.find_problems())) == (2, 3, [])


@pytest.mark.parametrize(("limit", "value"), [("MAX_DEPTH", 1), ("MAX_PARTS", 2), ("MAX_EXPANDED_BYTES", 99)])
def test_what_lies_past_a_limit_is_a_task(monkeypatch, reviewer, limit, value):
    monkeypatch.setattr(limits, limit, value)
    take_in(holding(COVER, {"inner.pdf": holding(COVER, {"a.pdf": make_pdf()})}))
    assert (live(), MailPart.objects.last().outcome) == ([], "unopened")
    assert reviewer.notices.filter(path=Mail.objects.tasks().get().get_absolute_url()).exists()


def test_the_child_names_the_limit_that_left_a_file_inside():
    pdf = holding(COVER, {"a": b"1", "b": bytes(50), "c": b"3"})
    a, b, rest = embedded_files(pdf, limits=Limits(embedded_files=2, embedded_bytes=10))
    assert (a.data, "limit of" in b.problem, "more than 2 files" in rest.problem) == (b"1", True, True)


def test_a_plain_pdf_costs_no_further_call_of_the_child():
    with Sandbox() as sandbox:
        assert (sandbox.embedded_files(COVER), sandbox.pid) == ([], None)


def test_ingest_waits_for_what_was_inside(tmp_path):
    (path := tmp_path / "all.pdf").write_bytes(holding(COVER, {"a.pdf": make_pdf(), "b.pdf": make_pdf()}))
    call_command("ingest", str(path), "--wait", stdout=(output := io.StringIO()))
    assert (len(output.getvalue().splitlines()), Job.objects.count(), len(live())) == (3, 0, 2)
    assert set(Invoice.objects.values_list("source", flat=True)) == {Source.COMMAND}
