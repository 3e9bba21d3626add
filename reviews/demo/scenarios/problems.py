"""Scenarios with duplicates, bad files, a crashed worker and mail without an invoice."""

from reviews.core.retry import MAX_ATTEMPTS
from reviews.demo import documents
from reviews.demo.clock import DAY, HOUR, MINUTE, Scenario
from reviews.demo.parties import sample_suppliers
from reviews.demo.scenarios.routine import pass_approval
from reviews.demo.team import FinanceTeam
from reviews.invoices.models import Reason
from reviews.invoices.services import leases
from reviews.processing.models import Stage
from reviews.processing.services import attempts, failures

FILE_PASSWORD = "K-20418"


def sent_twice(team: FinanceTeam) -> Scenario:
    document = team.new_document("freight")
    yield from pass_approval(team.receive(document))
    yield 2 * DAY
    team.receive(document, subject=f"Fwd: {document.title}")


def reissued(team: FinanceTeam) -> Scenario:
    document = team.new_document("tyres")
    yield from pass_approval(team.receive(document))
    yield 9 * DAY
    copy = team.receive(
        document.amended(note="Copy, reissued for your records."), subject=f"Copy: {document.title}"
    )
    yield HOUR
    copy.reject_if_in_review(Reason.DUPLICATE, "A copy of an invoice that we have paid.")


def unlocked(team: FinanceTeam) -> Scenario:
    document = team.new_document("tools")
    invoice = team.receive(document, pdf=documents.scan_pdf(document.render().data, FILE_PASSWORD))
    yield 3 * HOUR
    invoice.comment(
        "They lock their PDFs with our customer number. I have asked them to stop.", by=team.admin
    )
    failures.retry(invoice_id=invoice.invoice_id, actor=team.admin, password=FILE_PASSWORD)
    invoice.process()
    yield from pass_approval(invoice)


def still_locked(team: FinanceTeam) -> None:
    document = team.new_document("testing")
    invoice = team.receive(document, pdf=documents.scan_pdf(document.render().data, FILE_PASSWORD))
    invoice.comment(f"@admin They rang with the password for this sample: {FILE_PASSWORD}", by=team.payer)


def retried(team: FinanceTeam) -> Scenario:
    """The worker that reads the invoice crashes on every attempt."""
    invoice = team.receive(team.new_document("lights"), process=False)
    for _ in range(MAX_ATTEMPTS):
        leases.claim(invoice.invoice_id, Stage.READ)
        yield MINUTE
        attempts.end_expired_attempt(invoice_id=invoice.invoice_id)
        yield MINUTE
    yield 2 * HOUR
    invoice.comment("The server had run out of memory. Nothing is wrong with the file.", by=team.admin)
    failures.retry(invoice_id=invoice.invoice_id, actor=team.admin)
    invoice.process()
    yield from pass_approval(invoice)


def truncated_file(team: FinanceTeam) -> None:
    document = team.new_document("paint")
    team.receive(document, pdf=document.render().data[:900])


def quotation(team: FinanceTeam) -> Scenario:
    invoice = team.receive(team.new_document("testing").amended(kind="quote", number="Q-0877", po_number=""))
    yield HOUR
    invoice.reject_if_in_review(Reason.NOT_AN_INVOICE, "This is only a quotation.")


def mail_without_invoice(team: FinanceTeam) -> None:
    body = "Your invoice is ready. Sign in to your account to download it."
    team.ingest_email(
        documents.compose_mail(sample_suppliers()["software"].party, "Your invoice is ready", body, {})
    )
