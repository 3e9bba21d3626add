"""Scenarios for incoming mail: supporting files, a reminder, a batch and an automatic reply."""

import io
import zipfile

import pypdfium2

from reviews.demo import documents
from reviews.demo.clock import DAY, Scenario
from reviews.demo.documents import SampleDocument
from reviews.demo.parties import DOMAIN, sample_suppliers
from reviews.demo.team import FinanceTeam
from reviews.intake.mail.bodies import text_to_pdf
from reviews.processing.services import pipeline

_AUTHENTICATION_HEADER = f"Authentication-Results: mx.{DOMAIN}; spf=pass; dkim=pass; dmarc=pass\n".encode()
_TIMESHEET = "Timesheet\n\nSample data\nMonday\t7.5 h\nTuesday\t8.0 h\nWednesday\t6.0 h\nHours worked\t21.5 h"
_TERMS = (
    "Terms and conditions\n\nSample data\n1. Goods remain ours until paid for.\n2. Tell us of faults at once."
)


def with_supporting_files(team: FinanceTeam) -> Scenario:
    """The invoice comes with a zip of supporting files, and a reminder follows while it is still open."""
    document, archive = team.new_document("cleaning"), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("timesheet.pdf", text_to_pdf(_TIMESHEET))
        files.writestr("terms.pdf", text_to_pdf(_TERMS))
    _receive_and_process(
        team, document, {document.file_name: document.render().data, "attachments.zip": archive.getvalue()}
    )
    yield 2 * DAY
    reminder = document.amended(kind="reminder")
    _receive_and_process(team, reminder, {reminder.file_name: reminder.render().data})


def several_in_one_file(team: FinanceTeam) -> None:
    invoices, file = [team.new_document("packaging") for _ in range(3)], io.BytesIO()
    with pypdfium2.PdfDocument.new() as batch:
        for document in invoices:
            with pypdfium2.PdfDocument(document.render().data) as single:
                batch.import_pages(single)
        batch.save(file)
    _receive_and_process(team, invoices[0], {"this-week.pdf": file.getvalue()})


def out_of_office(team: FinanceTeam) -> None:
    party, body = sample_suppliers()["cleaning"].party, "I am away until Monday."
    team.ingest_email(documents.compose_mail(party, "Automatic reply: our order", body, {}))


def _receive_and_process(team: FinanceTeam, document: SampleDocument, files: dict[str, bytes]) -> None:
    received = team.ingest_email(_AUTHENTICATION_HEADER + document.as_email(files))
    for invoice_id in [invoice.pk for invoice in received.invoices]:
        pipeline.run_until_done(invoice_id=invoice_id)
