"""No file that may be an invoice is closed, filed or skipped without a notification."""

import io
from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reviews.intake.mail.unpacking import unpack
from reviews.intake.models import Mail, Mailbox, MailPart
from reviews.intake.services import intake, mailroom
from reviews.invoices.models import Invoice, Source
from reviews.processing.services import deadlines, failures
from reviews.reviewing.services import review
from tests.extraction.einvoice_samples import UBL
from tests.intake.papers import COVER, holding, joined, live, mail_in, take_in, work
from tests.intake.test_attachment_grouping import TIMESHEET, listed
from tests.intake.test_unpack import LOGO, zipped
from tests.support.bills import SELLER, STRANGER, make_bill, make_pdf, pdf_of, reading_of, text_pdf
from tests.support.invoices import codes, fresh, invoice_in, screened
from tests.support.pages import signed_in, text, url
from tests.support.people import the
from tests.support.servers import make_mail

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("company", "supplier", "reviewer", "admin")]

UNREADABLE = {
    "march.xlsx": zipped({"[Content_Types].xml": b"<a/>"}),
    "march.odt": zipped({"mimetype": b"application/vnd.oasis.opendocument.text"}),
    "march.html": b"<html><body>Please pay 80.00</body></html>",
    "march.txt": b"Please pay 80.00",
    "march.xml": b"<?xml version='1.0'?><Faktura/>",
    "march": b"\1\2\3",
}
HARMLESS = {
    "card.vcf": b"BEGIN:VCARD\r\nEND:VCARD",
    "ATT00001.htm": b"<html><body><div></div></body></html>",
    ".DS_Store": b"\0\0\0\1Bud1",
    "logo.png": LOGO,
}


def told(role="reviewer"):
    return list(the(role).notices.filter(seen=False).values_list("text", flat=True))


def forget_notices():
    for role in ("reviewer", "admin"):
        the(role).notices.update(seen=True)


@pytest.mark.parametrize("name", UNREADABLE)
@pytest.mark.parametrize("wrap", [make_mail, zipped])
def test_a_file_that_cannot_be_read_is_a_task_beside_a_good_bill(name, wrap):
    unpacked = unpack(wrap({"bill.pdf": COVER, name: UNREADABLE[name]}))
    assert ([part.outcome for part in unpacked.parts], bool(unpacked.problem)) == (
        ["invoice", "unopened"],
        True,
    )


def test_what_is_known_to_be_harmless_is_no_task():
    assert unpack(make_mail({"bill.pdf": COVER, **HARMLESS})).problem == ""


def test_a_spreadsheet_that_is_an_invoice_goes_to_review_to_be_keyed(reviewer):
    mail_in({"march.xlsx": UNREADABLE["march.xlsx"]})
    mailroom.make_invoice_from_part(part_id=MailPart.objects.get().pk, actor=reviewer)
    work()
    invoice = Invoice.objects.get()
    assert (invoice.state, Mail.objects.tasks().count()) == ("needs_review", 0)
    assert signed_in("reviewer").get(url("review", invoice)).status_code == 200


def test_a_spreadsheet_that_was_looked_at_is_shown_as_a_supporting_file(reviewer):
    (bill,) = mail_in({"bill.pdf": make_pdf(), "march.xlsx": UNREADABLE["march.xlsx"]})
    assert "march.xlsx" in text(signed_in("reviewer").get(url("home")))
    mailroom.mark_dealt_with(mail_id=bill.mail_id, actor=reviewer)
    assert "march.xlsxSupporting file" in text(signed_in("reviewer").get(url("invoice", bill)))


@pytest.mark.parametrize(
    "file", [make_pdf(kind="quote"), TIMESHEET, b"%PDF-1.4 cut off"], ids=["quote", "timesheet", "broken"]
)
def test_a_mail_whose_only_file_is_no_invoice_is_a_reviewers_task(file):
    mail_in({"file.pdf": file})
    assert "file.pdf: " in Mail.objects.tasks().get().problem
    assert told() == ["A mail from accounts@northwind.example needs attention."]


def test_dealing_with_such_a_mail_closes_its_failure_and_overruling_ends_the_task(reviewer):
    (first,), (second,) = (mail_in({"file.pdf": make_pdf(kind="quote")}) for _ in range(2))
    mailroom.mark_dealt_with(mail_id=first.mail_id, actor=reviewer)
    mailroom.restore(invoice_id=second.pk, actor=reviewer)
    assert [*Mail.objects.tasks(), *Invoice.objects.open_failures()] == []


def test_the_reviewers_hear_of_an_upload_that_is_not_an_invoice():
    take_in(make_pdf(kind="quote"))
    assert "not an invoice" in told()[0]


@pytest.mark.parametrize(
    "file",
    [
        make_pdf(kind="pro_forma"),
        text_pdf("Contract", "Cleaning in March", "Total 80.00 EUR", f"IBAN {STRANGER.iban}"),
        text_pdf("Kovacs Kft", "Nyomtatas", "Fizetendo 45.000,00"),
    ],
    ids=["pro forma", "another account", "unknown language"],
)
def test_what_may_ask_for_money_is_not_filed_as_a_supporting_file(file):
    _, other = mail_in({"bill.pdf": make_pdf(), "other.pdf": file})
    assert listed() == ["bill.pdf", "other.pdf"]
    assert other.state == "needs_review" or other.mail.is_task


@pytest.mark.parametrize(
    ("state", "numbers", "problem"),
    [
        ("paid", ["INV-7001"], ""),
        ("paid", ["INV-7001", "INV-7054"], "an invoice that has not been received: INV7054"),
        ("failed", ["INV-7001"], "an invoice that has failed: INV-7001"),
    ],
)
def test_a_statement_is_a_task_if_it_names_a_missing_or_failed_invoice(state, numbers, problem):
    invoice_in(state, number="INV-7001")
    rows = [f"14 March 2026      {number}      120.00" for number in numbers]
    head = ["Statement of account", "Northwind Paper Ltd", "VAT no. GB980780684", "Date: 31 March 2026"]
    (statement,) = mail_in({"statement.pdf": text_pdf(*head, *rows)})
    assert (statement.filed_as, statement.mail.is_task) == ("statement", bool(problem))
    assert problem in statement.mail.problem


def test_a_known_invoice_with_an_unrecognised_bill_behind_it_is_reviewed():
    take_in(known := make_pdf())
    (both,) = take_in(joined(known, text_pdf("Nyomtatas", "Fizetendo 45.000,00")))
    assert (both.state, mailroom.pages_to_split(both)) == ("needs_review", 2)


def test_a_file_with_unread_pages_may_hold_several_invoices():
    bill = make_bill()
    assert "several_invoices" in codes(screened(bill, reading=replace(reading_of(bill), page_count=12)))


def reject(invoice):
    review.reject(invoice_id=invoice.pk, revision=invoice.revision, actor=the("reviewer"), note="Not ours.")


def cancel(invoice):
    failures.cancel(invoice_id=invoice.pk, actor=the("reviewer"), note="Not ours.")


def reject_and_close(invoice):
    reject(invoice)
    failures.close(invoice_id=invoice.pk, actor=the("admin"))


def time_out(invoice):
    with time_machine.travel(timezone.now() + timedelta(days=400)):
        deadlines.enforce()
    assert fresh(invoice).failure_reason == "review_timeout"


def ways_to_send(pdf):
    raw = make_mail({"a.pdf": pdf})
    return {
        "upload": lambda: take_in(pdf),
        "new mail": lambda: mail_in({"a.pdf": pdf}),
        "same mail": lambda: take_in(raw),
    }


@pytest.mark.parametrize("way", ["upload", "new mail", "same mail"])
@pytest.mark.parametrize("stop", [reject, cancel, reject_and_close])
def test_someone_is_told_each_time_that_a_failed_invoice_comes_again(stop, way):
    send = ways_to_send(make_pdf(po_number=""))[way]
    (first,) = send()
    stop(first)
    for _ in range(2):
        forget_notices()
        send()
        assert (
            f"This file was received before as #{first.pk}"
            in the("reviewer").notices.filter(seen=False).get().event.note
        )
    assert live() == []


@pytest.mark.parametrize("way", ["upload", "new mail", "same mail"])
def test_an_invoice_that_timed_out_is_reopened_when_it_comes_again(way):
    send = ways_to_send(make_pdf(po_number=""))[way]
    (first,) = send()
    time_out(first)
    forget_notices()
    send(), send()
    assert (fresh(first).state, live(), told()) == (
        "needs_review",
        [first.invoice_number],
        [f"{first} is back in review."],
    )


def test_a_copy_is_followed_to_the_invoice_that_it_repeated():
    bill = make_bill(po_number="")
    (first,), copy = take_in(pdf_of(bill)), pdf_of(replace(bill, note="Copy"))
    assert take_in(copy)[0].duplicate_of == first
    time_out(first)
    take_in(copy)
    assert fresh(first).state == "needs_review"


def test_a_split_file_that_comes_again_is_judged_by_its_parts(reviewer):
    (batch,) = take_in(data := joined(make_pdf(po_number=""), make_pdf(po_number="")))
    part, _ = mailroom.split(invoice_id=batch.pk, revision=batch.revision, starts=[2], actor=reviewer)
    assert take_in(data)[0].closed_at
    reject(fresh(part))
    assert f"#{part.pk} (rejected)" in take_in(data)[0].failure_message


@pytest.mark.parametrize(("place", "is_task"), [("1/7/3", False), ("1/8/1", False), ("1/7/4", True)])
def test_a_mail_that_is_only_fetched_again_raises_no_task(place, is_task):
    raw, mailbox = (
        make_mail({"a.pdf": make_pdf()}),
        Mailbox.objects.create(port=993, start_date=timezone.now().date()),
    )
    (first,) = intake.receive_from_mailbox(file=io.BytesIO(raw), mailbox=mailbox, place="1/7/3").invoices
    cancel(first)
    intake.receive_from_mailbox(file=io.BytesIO(raw), mailbox=mailbox, place=place)
    assert Mail.objects.get().is_task == is_task


BILLS = {f"INV-{300 + 17 * n}": STRANGER if n % 2 else SELLER for n in range(4)}
NOTICES = ("reminder", "statement", "delivery_note")
PAPERS = {
    **{number: make_pdf(number=number, supplier=supplier) for number, supplier in BILLS.items()},
    **{kind: make_pdf(kind=kind) for kind in NOTICES},
    "R-2041": UBL.encode(),
    "timesheet": TIMESHEET,
    "logo": LOGO,
    "portfolio": COVER,
    **UNREADABLE,
}
# A file is the name of a paper, or a tuple: what holds or joins some files, and then those files.
bills, pages = st.sampled_from([*BILLS]), st.sampled_from([*BILLS, *NOTICES])
batches = st.tuples(st.just("joined"), pages, bills) | st.tuples(st.just("joined"), bills, pages)
holders = st.sampled_from(["mail", "zip", "portfolio", "mail", *BILLS])
files = st.recursive(
    bills | batches | st.sampled_from([*PAPERS]),
    lambda inner: st.tuples(holders, inner) | st.tuples(holders, inner, inner),
    max_leaves=4,
)


def built(file):
    if isinstance(file, str):
        return PAPERS[file]
    holder, *inner = file
    named = {f"file-{index}": built(each) for index, each in enumerate(inner)}
    if holder == "joined":
        return joined(*named.values())
    return {"mail": make_mail, "zip": zipped}.get(holder, partial(holding, PAPERS.get(holder)))(named)


def names_in(file):
    return {file} if isinstance(file, str) else set().union(*map(names_in, file))


@settings(
    derandomize=True, deadline=None, max_examples=15, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.lists(files, min_size=1, max_size=2))
def test_each_file_and_each_invoice_in_it_ends_somewhere(arrivals):
    with transaction.atomic():
        for file in arrivals:
            take_in(built(file), "arrival", Source.FOLDER)
        split_what_asks_for_it()
        invoices, tasks = list(Invoice.objects.all()), Mail.objects.tasks()
        for part in MailPart.objects.all():
            assert part.invoice or part.reason or part.outcome == "opened"
            assert part.outcome != "unopened" or part.mail in tasks
        for invoice in invoices:
            assert invoice.state in ("needs_review", "awaiting_approval") or invoice.failure_message
        conflicts = [each for each in invoices if "xml_differs_from_page" in codes(each)]
        shown = " ".join(finding.message for each in conflicts for finding in each.findings.all())
        assert {
            number for number in names_in(arrivals) & {*BILLS, "R-2041"} - {*live()} if number not in shown
        } == set()
        is_seen = tasks or Invoice.objects.open_failures() or MailPart.objects.filter(outcome="kept")
        assert names_in(arrivals).isdisjoint(UNREADABLE) or is_seen
        transaction.set_rollback(True)


def split_what_asks_for_it():
    for batch in Invoice.objects.filter(findings__code="several_invoices", state="needs_review"):
        mailroom.split(invoice_id=batch.pk, revision=batch.revision, starts=[2], actor=the("reviewer"))
    work()
