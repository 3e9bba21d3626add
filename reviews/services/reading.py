"""The first stage: read the file, away from the lock, then store what it says."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from extraction.einvoice import merge
from extraction.errors import DocumentError, TooLargeError
from extraction.hints import Buyer, Hints
from extraction.limits import MEGABYTE
from extraction.pages.media import XML
from extraction.reading import Reading
from extraction.sandbox import SandboxPool
from reviews.models import Company, Invoice, Stage, StoredReading
from reviews.rules.bundles import NOTICES, is_same_bill
from reviews.rules.canonical import digest
from reviews.rules.details import Details
from reviews.services import bundles, consulting, learning
from reviews.services.documents import LIMITS, scan_readers, text_readers
from reviews.workflow.leases import Lease
from reviews.workflow.transitions import Move, move_all


@dataclass(frozen=True, slots=True)
class Result:
    """A reading as it will be stored, worked out before the lock is taken."""

    stored: StoredReading
    details: Details
    facts: Mapping[str, object]  # For its event.


def read(lease: Lease) -> Result:
    """Raises `NeedsOcrError` for a scan, unless the lease is for OCR."""
    invoices = Invoice.objects.select_related("document")
    invoice = invoices.only("document", "file_name", "file_password", "mail").get(pk=lease.invoice_id)
    company, readers = Company.load(), scan_readers if lease.stage == Stage.OCR else text_readers
    reading = consulting.consult(_read_file(invoice, company.buyer, readers, lease), company, lease)
    stored, details = StoredReading.of(lease.invoice_id, reading), Details.from_reading(reading)
    facts = {
        "attempt": lease.attempt,
        "versions": reading.versions,
        "values": details.as_text(),
        "reading_sha256": digest(stored.result_json),
    }
    return Result(stored, details, facts)


def store(invoice: Invoice, result: Result, *, keeps_job: bool) -> bool:
    """On the locked invoice. True if it is ready to be screened, and is neither filed nor waiting."""
    reading = result.stored.result
    invoice.details, invoice.reader_version = result.details, reading.versions.get("reader", "")
    move_all([Move(invoice, invoice.read, data=result.facts, keeps_job=keeps_job)], actor=None)
    result.stored.save(force_insert=True)  # Last, so that the move does not index its text again.
    stands_alone = not invoice.mail_id and reading.title not in NOTICES
    return stands_alone or bundles.settle(invoice)


def _read_file(invoice: Invoice, buyer: Buyer, readers: SandboxPool, lease: Lease) -> Reading:
    if (size := invoice.document.size) > LIMITS.file_bytes:  # Refused before it is loaded.
        limit = LIMITS.file_bytes // MEGABYTE
        raise TooLargeError(f"The file is {size / MEGABYTE:.1f} MB, and the limit is {limit} MB.")
    data, password = invoice.document.read(), invoice.file_password or None
    with readers.lend() as reader:
        reading = reader.read(data, hints=Hints(buyer), password=password, heartbeat=lease.renew)
    if invoice.mail_id and not reading.transcript:
        reading = _with_its_einvoice(reading, invoice, readers, lease)
    if lessons := learning.lessons_for(reading):
        with readers.lend() as reader:
            reading = reader.reread(reading, Hints(buyer, lessons), heartbeat=lease.renew)
    return reading


def _with_its_einvoice(printed: Reading, invoice: Invoice, readers: SandboxPool, lease: Lease) -> Reading:
    """An e-invoice sent beside its PDF counts as if embedded in it, whether or not it has been read yet."""
    text = " ".join(word.text for page in printed.pages for word in page.words)
    siblings = Invoice.objects.filter(
        mail=invoice.mail_id, document__media_type=XML, document__size__lte=LIMITS.file_bytes
    )
    stem = PurePath(invoice.file_name).stem
    for sibling in sorted(
        siblings.select_related("document"), key=lambda s: PurePath(s.file_name).stem != stem
    ):
        lease.renew()
        with readers.lend() as reader, suppress(DocumentError):  # Its own reading reports that.
            exact = reader.read(sibling.document.read(), heartbeat=lease.renew)
            if is_same_bill(exact, printed, text):
                return merge(exact, printed)
    return printed
