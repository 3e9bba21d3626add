"""Exports evidence packs, for one invoice or a period, and audit checkpoints."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO

from django.db.models import Q, QuerySet

from extraction.limits import MEGABYTE
from reviews.accounts.models import Role, User
from reviews.audit.formats import evidence as pack
from reviews.audit.formats.checkpoint import Checkpoint
from reviews.audit.models import AuditHead, Event
from reviews.core import audit, chain
from reviews.core.canonical import digest
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.periods import Period
from reviews.core.spreadsheet import csv_lines
from reviews.intake.mail.archives import MAIL, OUTLOOK, ZIP
from reviews.invoices.models import Document, Filing, Invoice, StoredReading
from reviews.payments.models import PaymentRun

AUDIT_ROLES = (Role.ADMIN, Role.AUDITOR)
MAX_INVOICES = 2000
MAX_ORIGINAL_BYTES = 1000 * MEGABYTE
_SUFFIXES = {
    "application/pdf": "pdf",
    "application/xml": "xml",
    "image/jpeg": "jpg",
    "image/png": "png",
    "image/tiff": "tiff",
    MAIL: "eml",
    OUTLOOK: "msg",
    ZIP: "zip",
}


def export_checkpoint(*, actor: User | None) -> Checkpoint:
    """The checkpoint ends at the event that records its export. An `actor` of None is the command line."""
    if actor:
        require_role(actor, *AUDIT_ROLES)
    with write_lock():
        event = audit.record("export_head", actor=actor)
    return Checkpoint(event.number, event.hash)


def pack_for_invoice(*, invoice: Invoice, actor: User) -> IO[bytes]:
    return _export_pack(Invoice.objects.filter(pk=invoice.pk), actor=actor, about=invoice)


def pack_for_period(*, period: Period, actor: User) -> IO[bytes]:
    invoices = Invoice.objects.filter(received_at__range=period.moments)
    return _export_pack(
        invoices, actor=actor, note=f"Invoices received from {period.first} to {period.last}."
    )


def _export_pack(
    chosen: QuerySet[Invoice], *, actor: User, about: Invoice | None = None, note: str = ""
) -> IO[bytes]:
    """Write the pack outside the write lock, to a temporary file that is deleted when closed."""
    require_role(actor, *AUDIT_ROLES)
    invoices = _load_within_limits(chosen)
    events = _related_events(invoices)
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        with pack.write_pack(file) as writer:
            manifest = _write_contents(writer, invoices, events)
            sha256 = writer.add(pack.MANIFEST, [manifest.as_text().encode()])
            with write_lock():
                data = {"invoices": len(invoices), "manifest_sha256": sha256}
                export = audit.record("export_evidence", actor=actor, invoice=about, note=note, data=data)
            _write_seals(writer, manifest, export)
        on_failure.pop_all()
    file.seek(0)
    return file


def _load_within_limits(chosen: QuerySet[Invoice]) -> list[Invoice]:
    invoices = list(chosen.select_related("supplier", "document", "mail__document")[: MAX_INVOICES + 1])
    if not invoices:
        raise RefusedError("No invoice was received in that period.")
    if len(invoices) > MAX_INVOICES:
        raise RefusedError(f"A pack holds at most {MAX_INVOICES:,} invoices. Choose a shorter period.")
    mails = {invoice.mail.document for invoice in invoices if invoice.mail}
    if sum(d.size for d in [*mails, *(invoice.document for invoice in invoices)]) > MAX_ORIGINAL_BYTES:
        limit = MAX_ORIGINAL_BYTES // MEGABYTE
        raise RefusedError(f"A pack holds at most {limit:,} MB of files and mail. Choose a shorter period.")
    return invoices


def _related_events(invoices: Sequence[Invoice]) -> list[Event]:
    """The events of the invoices, and of their mails, suppliers and payment runs."""
    end = AuditHead.load().number
    runs = PaymentRun.objects.filter(payments__invoice__in=invoices).only("pk").distinct()
    related = [*runs, *(row for invoice in invoices for row in (invoice.mail, invoice.supplier) if row)]
    subjects = {Event.subject_for(row) for row in related}
    return list(Event.objects.filter(Q(invoice__in=invoices) | Q(subject__in=subjects), number__lte=end))


def _write_contents(
    writer: pack.PackWriter, invoices: Sequence[Invoice], events: Sequence[Event]
) -> pack.PackManifest:
    histories = defaultdict[int | None, list[Event]](list)
    for event in events:
        histories[event.invoice_id].append(event)
    writer.add(pack.README, [pack.readme()])
    writer.add(pack.INDEX, _invoices_csv(invoices))
    shared = _shared_mail_ids(invoices)
    packed = tuple(
        _write_invoice(writer, invoice, histories[invoice.pk], with_mail=invoice.mail_id not in shared)
        for invoice in invoices
    )
    writer.add(pack.EVENTS, (f"{event.text}\n".encode() for event in events))
    before = Event.objects.filter(number__lt=events[0].number).last()
    after = (before.number, before.hash) if before else (0, chain.GENESIS)
    return pack.PackManifest(*after, invoices=packed, files=dict(writer.digests))


def _shared_mail_ids(invoices: Sequence[Invoice]) -> set[int | None]:
    """Mails that also hold an invoice outside the pack. They are left out, as a pack may go to outsiders."""
    others = Invoice.objects.filter(mail__in={each.mail_id for each in invoices if each.mail_id})
    others = others.exclude(pk__in=[each.pk for each in invoices]).exclude(supports__in=invoices)
    return set(others.exclude(filed_as__in=[Filing.IGNORED, Filing.SPLIT]).values_list("mail", flat=True))


def _write_invoice(
    writer: pack.PackWriter, invoice: Invoice, history: Sequence[Event], *, with_mail: bool
) -> pack.PackedInvoice:
    folder, reading, mail = f"invoices/{invoice.pk}", None, None
    original = _write_original(writer, f"{folder}/original", invoice.document, invoice)
    if invoice.mail and with_mail:
        mail = _write_original(writer, f"mail/{invoice.mail.pk}", invoice.mail.document, invoice)
    if any(event.action == "read" for event in history):  # A later reading has no event in the pack.
        reading = f"{folder}/reading.json"
        writer.add(reading, [StoredReading.objects.get(pk=invoice.pk).result_json.encode()])
    writer.add(f"{folder}/history.csv", _history_csv(history))
    return pack.PackedInvoice(invoice.pk, original, reading, mail)


def _write_original(writer: pack.PackWriter, stem: str, document: Document, invoice: Invoice) -> str:
    """The file's name in the pack comes from its type, never from its sender."""
    name = f"{stem}.{_SUFFIXES.get(document.media_type, 'bin')}"
    if name in writer.digests:  # A mail that brought several invoices.
        return name
    try:
        with document.open() as file:
            is_intact = writer.add(name, iter(lambda: file.read(MEGABYTE), b"")) == document.sha256
    except FileNotFoundError:
        is_intact = False
    if not is_intact:
        raise RefusedError(
            f"A stored file of invoice #{invoice.pk} is missing or altered. Restore it from a backup."
        )
    return name


def _write_seals(writer: pack.PackWriter, manifest: pack.PackManifest, export: Event) -> None:
    since = Event.objects.filter(number__range=(manifest.after_number + 1, export.number))
    texts = since.values_list("number", "text").iterator()
    writer.add(pack.CHAIN, (pack.chain_line(number, digest(text)) for number, text in texts))
    writer.add(pack.EXPORT, [export.text.encode()])
    writer.add(pack.CHECKPOINT, [Checkpoint(export.number, export.hash).as_text().encode()])


def _invoices_csv(invoices: Sequence[Invoice]) -> Iterator[bytes]:
    header = ["Id", "Received", "State", "Kind", "Supplier", "Number", "Date", "Currency", "Total", "File"]
    rows = (
        [
            invoice.pk,
            invoice.received_at.isoformat(timespec="seconds"),
            invoice.get_state_display(),
            invoice.get_kind_display(),
            invoice.supplier.name if invoice.supplier else invoice.supplier_name,
            invoice.invoice_number,
            invoice.invoice_date,
            invoice.currency,
            invoice.total,
            invoice.file_name,
        ]
        for invoice in invoices
    )
    return csv_lines(header, rows)


def _history_csv(events: Sequence[Event]) -> Iterator[bytes]:
    rows = (
        [
            event.number,
            event.at.isoformat(timespec="seconds"),
            event.content["actor"] or "InvoiceFlow",
            event.action,
            event.get_from_state_display(),
            event.get_to_state_display(),
            event.note,
            "; ".join(_format_change(name, *values) for name, values in event.changes.items()),
        ]
        for event in events
    )
    return csv_lines(["Event", "Time", "Who", "Action", "From", "To", "Note", "Changes"], rows)


def _format_change(name: str, old: object, new: object) -> str:
    return f"{name}: {json.dumps(old, ensure_ascii=False)} to {json.dumps(new, ensure_ascii=False)}"
