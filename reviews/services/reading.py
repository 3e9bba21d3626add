"""The first stage: read the file, away from the lock, then store what it says."""

from contextlib import suppress
from pathlib import PurePath

from extraction.einvoice import merge
from extraction.errors import DocumentError, TooLargeError
from extraction.hints import Hints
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


def read(lease: Lease, successor: Lease | None = None) -> None:
    """Raises `NeedsOcrError` for a scan, unless the lease is for OCR.

    The screening is left to any worker, unless there is a `successor` to hold it.
    """
    invoices = Invoice.objects.select_related("document")
    invoice = invoices.only("document", "file_name", "file_password", "mail").get(pk=lease.invoice_id)
    reading = _read_file(invoice, scan_readers if lease.stage == Stage.OCR else text_readers, lease)
    reading = consulting.consult(reading, lease)
    stored, details = StoredReading.of(lease.invoice_id, reading), Details.from_reading(reading)
    data = {
        "attempt": lease.attempt,
        "versions": reading.versions,
        "values": details.as_text(),
        "reading_sha256": digest(stored.result_json),
    }
    with lease.commit() as invoice:
        invoice.details, invoice.reader_version = details, reading.versions.get("reader", "")
        move_all([Move(invoice, invoice.read, data=data, successor=successor)], actor=None)
        stored.save(force_insert=True)  # Last, so that its text is indexed for search only once.
        if invoice.mail_id or reading.title in NOTICES:  # Any other file stands alone, and is never filed.
            bundles.settle(invoice)


def _read_file(invoice: Invoice, readers: SandboxPool, lease: Lease) -> Reading:
    if (size := invoice.document.size) > LIMITS.file_bytes:  # Refused before it is loaded.
        limit = LIMITS.file_bytes // MEGABYTE
        raise TooLargeError(f"The file is {size / MEGABYTE:.1f} MB, and the limit is {limit} MB.")
    buyer, password = Company.load().buyer, invoice.file_password or None
    data = invoice.document.read()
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
