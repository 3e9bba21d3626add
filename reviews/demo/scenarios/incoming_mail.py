"""What else the post brings: supporting files, a reminder, a batch, a zip and an out-of-office reply."""

import io
import zipfile

import pypdfium2

from reviews.demo import documents
from reviews.demo.clock import DAY, Story
from reviews.demo.documents import Paper
from reviews.demo.parties import DOMAIN, traders
from reviews.demo.team import Office
from reviews.intake.mail.bodies import text_to_pdf
from reviews.processing.services import pipeline

_CHECKS = f"Authentication-Results: mx.{DOMAIN}; spf=pass; dkim=pass; dmarc=pass\n".encode()
_TIMESHEET = "Timesheet\n\nSample data\nMonday\t7.5 h\nTuesday\t8.0 h\nWednesday\t6.0 h\nHours worked\t21.5 h"
_TERMS = (
    "Terms and conditions\n\nSample data\n1. Goods remain ours until paid for.\n2. Tell us of faults at once."
)


def with_supporting_files(office: Office) -> Story:
    """The invoice comes zipped with its papers, and a reminder follows while it is still waiting."""
    paper, archive = office.bill("cleaning"), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("timesheet.pdf", text_to_pdf(_TIMESHEET))
        files.writestr("terms.pdf", text_to_pdf(_TERMS))
    _post(office, paper, {paper.file_name: paper.drawn().data, "papers.zip": archive.getvalue()})
    yield 2 * DAY
    reminder = paper.amended(kind="reminder")
    _post(office, reminder, {reminder.file_name: reminder.drawn().data})


def several_in_one_file(office: Office) -> None:
    bills, file = [office.bill("packaging") for _ in range(3)], io.BytesIO()
    with pypdfium2.PdfDocument.new() as batch:
        for paper in bills:
            with pypdfium2.PdfDocument(paper.drawn().data) as single:
                batch.import_pages(single)
        batch.save(file)
    _post(office, bills[0], {"this-week.pdf": file.getvalue()})


def out_of_office(office: Office) -> None:
    party, body = traders()["cleaning"].party, "I am away until Monday."
    office.receive_mail(documents.compose_mail(party, "Automatic reply: our order", body, {}))


def _post(office: Office, paper: Paper, files: dict[str, bytes]) -> None:
    message = _CHECKS + documents.compose_mail(paper.bill.supplier, paper.title, paper.title, files)
    ids = [invoice.pk for invoice in office.receive_mail(message).invoices]
    for invoice_id in ids:
        pipeline.run_until_done(invoice_id=invoice_id)
