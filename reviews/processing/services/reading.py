"""The first stage: read the file, away from the lock, then store what it says."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import PurePath

from extraction.einvoice import merge
from extraction.errors import DocumentError, TooLargeError
from extraction.hints import Hints
from extraction.limits import MEGABYTE
from extraction.pages.media import XML
from extraction.reading import Reading
from extraction.sandbox import SandboxPool
from reviews.companies.models import Company
from reviews.core.canonical import digest
from reviews.intake.mail.triage import is_einvoice
from reviews.intake.rules.attachment_grouping import NOTICES, is_same_bill
from reviews.intake.rules.receipts import may_be_a_receipt
from reviews.intake.services import attachment_grouping, embedded_files, receipts
from reviews.invoices.fields import InvoiceFields
from reviews.invoices.models import Invoice, StoredReading
from reviews.invoices.services.documents import LIMITS, scan_readers, text_readers
from reviews.invoices.services.leases import Lease
from reviews.invoices.services.transitions import Move, move_all
from reviews.processing.models import Stage
from reviews.processing.services import learning, llm


@dataclass(frozen=True, slots=True)
class Result:
    """A reading as it will be stored, worked out before the lock is taken."""

    stored: StoredReading
    details: InvoiceFields
    facts: Mapping[str, object]  # For its event.
    embedded: embedded_files.Stored = ()


def read(lease: Lease) -> Result:
    """Raises `NeedsOcrError` for a scan, unless the lease is for OCR."""
    invoices = Invoice.objects.select_related("document")
    invoice = invoices.only("document", "file_name", "file_password", "mail").get(pk=lease.invoice_id)
    company, readers = Company.load(), scan_readers if lease.stage == Stage.OCR else text_readers
    reading, embedded = _read_file(invoice, company, readers, lease)
    reading = llm.consult(reading, company, lease)
    stored, details = (
        StoredReading.from_reading(lease.invoice_id, reading),
        InvoiceFields.from_reading(reading),
    )
    facts = {
        "attempt": lease.attempt,
        "versions": reading.versions,
        "values": details.as_text(),
        "reading_sha256": digest(stored.result_json),
    }
    return Result(stored, details, facts, embedded)


def store(invoice: Invoice, result: Result, *, keeps_job: bool) -> bool:
    """On the locked invoice. True if it is ready to be screened, and is neither filed nor waiting."""
    reading = result.stored.result
    invoice.details, invoice.reader_version = result.details, reading.versions.get("reader", "")
    if result.embedded:
        embedded_files.enter(invoice, result.embedded)
    move_all([Move(invoice, invoice.read, data=result.facts, keeps_job=keeps_job)], actor=None)
    result.stored.save(force_insert=True)  # Last, so that the move does not index its text again.
    receipts.hold_if_receipted(invoice, result.stored)
    stands_alone = not invoice.mail_id and reading.title not in NOTICES and not may_be_a_receipt(reading)
    return stands_alone or attachment_grouping.settle(invoice)


def _read_file(
    invoice: Invoice, company: Company, readers: SandboxPool, lease: Lease
) -> tuple[Reading, embedded_files.Stored]:
    if (size := invoice.document.size) > LIMITS.file_bytes:  # Refused before it is loaded.
        limit = LIMITS.file_bytes // MEGABYTE
        raise TooLargeError(f"The file is {size / MEGABYTE:.1f} MB, and the limit is {limit} MB.")
    data, password, buyer = invoice.document.read(), invoice.file_password or None, company.buyer
    with readers.lend() as reader:
        files = reader.embedded_files(data, password=password, heartbeat=lease.renew)
        einvoices = [file.data for file in files if is_einvoice(file.data)]
        read = partial(reader.read, data, hints=Hints(buyer), password=password, heartbeat=lease.renew)
        reading = read(pages_only=len(einvoices) > 1)
        if reading.transcript and embedded_files.is_only_a_cover(reading, files):
            reading = read(pages_only=True)
    embedded = embedded_files.store(invoice, files, hybrid=reading if reading.transcript else None)
    if not reading.transcript:
        reading = _with_its_einvoice(reading, chain(einvoices, _einvoices_beside(invoice)), readers, lease)
    if lessons := learning.lessons_for(reading, company.thresholds):
        with readers.lend() as reader:
            reading = reader.reread(reading, Hints(buyer, lessons), heartbeat=lease.renew)
    if 0 < len(reading.pages) < reading.page_count:  # A page that was not read may hold any invoice.
        reading = replace(reading, several_invoices=True)
    return reading, embedded


def _einvoices_beside(invoice: Invoice) -> Iterator[bytes]:
    """Those of its mail, whether or not they have been read yet. One of the same name comes first."""
    if invoice.mail_id:
        siblings = Invoice.objects.filter(
            mail=invoice.mail_id, document__media_type=XML, document__size__lte=LIMITS.file_bytes
        ).select_related("document")
        stem = PurePath(invoice.file_name).stem
        for sibling in sorted(siblings, key=lambda each: PurePath(each.file_name).stem != stem):
            yield sibling.document.read()


def _with_its_einvoice(
    printed: Reading, einvoices: Iterable[bytes], readers: SandboxPool, lease: Lease
) -> Reading:
    """An e-invoice sent beside its PDF counts as if embedded in it. One that agrees with the page wins."""
    text = " ".join(word.text for page in printed.pages for word in page.words)
    disagreeing = None
    for data in einvoices:
        lease.renew()
        with readers.lend() as reader, suppress(DocumentError):  # Its own reading reports that.
            exact = reader.read(data, heartbeat=lease.renew)
            if is_same_bill(exact, printed, text):
                if not (merged := merge(exact, printed)).conflicts:
                    return merged
                disagreeing = disagreeing or merged
    return disagreeing or printed
