"""What goes wrong: duplicates, bad files, a worker that dies, and mail that is no invoice."""

from reviews.core.retry import MAX_ATTEMPTS
from reviews.demo import documents
from reviews.demo.clock import DAY, HOUR, MINUTE, Story
from reviews.demo.parties import traders
from reviews.demo.scenarios.routine import to_the_payer
from reviews.demo.team import Office
from reviews.invoices.models import Reason
from reviews.invoices.services import leases
from reviews.processing.models import Stage
from reviews.processing.services import attempts, failures

FILE_PASSWORD = "K-20418"


def sent_twice(office: Office) -> Story:
    paper = office.bill("freight")
    yield from to_the_payer(office.mail(paper))
    yield 2 * DAY
    office.mail(paper, subject=f"Fwd: {paper.title}")


def reissued(office: Office) -> Story:
    paper = office.bill("tyres")
    yield from to_the_payer(office.mail(paper))
    yield 9 * DAY
    copy = office.mail(paper.amended(note="Copy, reissued for your records."), subject=f"Copy: {paper.title}")
    yield HOUR
    copy.reject_if_asked(Reason.DUPLICATE, "A copy of an invoice that we have paid.")


def unlocked(office: Office) -> Story:
    paper = office.bill("tools")
    case = office.mail(paper, pdf=documents.lock(paper.drawn().data, FILE_PASSWORD))
    yield 3 * HOUR
    case.comment(office.admin, "They lock their PDFs with our customer number. I have asked them to stop.")
    failures.retry(invoice_id=case.invoice_id, actor=office.admin, password=FILE_PASSWORD)
    case.process()
    yield from to_the_payer(case)


def still_locked(office: Office) -> None:
    paper = office.bill("testing")
    case = office.mail(paper, pdf=documents.lock(paper.drawn().data, FILE_PASSWORD))
    case.comment(office.payer, f"@admin They rang with the password for this sample: {FILE_PASSWORD}")


def retried(office: Office) -> Story:
    """A worker takes the invoice and is never heard from, until the attempts are used up."""
    case = office.mail(office.bill("lights"), process=False)
    for _ in range(MAX_ATTEMPTS):
        leases.claim(case.invoice_id, Stage.READ)
        yield MINUTE
        attempts.end_expired_attempt(invoice_id=case.invoice_id)
        yield MINUTE
    yield 2 * HOUR
    case.comment(office.admin, "The server had run out of memory. Nothing is wrong with the file.")
    failures.retry(invoice_id=case.invoice_id, actor=office.admin)
    case.process()
    yield from to_the_payer(case)


def cut_off(office: Office) -> None:
    paper = office.bill("paint")
    office.mail(paper, pdf=paper.drawn().data[:900])


def quotation(office: Office) -> Story:
    case = office.mail(office.bill("testing").amended(kind="quote", number="Q-0877", po_number=""))
    yield HOUR
    case.reject_if_asked(Reason.NOT_AN_INVOICE, "This is only a quotation.")


def mail_without_invoice(office: Office) -> None:
    body = "Your invoice is ready. Sign in to your account to download it."
    office.receive_mail(
        documents.compose_mail(traders()["software"].party, "Your invoice is ready", body, {})
    )
