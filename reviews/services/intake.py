"""Taking in a file or a mail. Intake only stores and returns; workers do the reading."""

import io
from dataclasses import dataclass
from typing import IO

from extraction.limits import MEGABYTE
from reviews.mail.unpacking import MAX_MAIL_BYTES, Part, Unpacked, unpack
from reviews.models import Document, Invoice, Mail, Mailbox, MailPart, Role, Source, User
from reviews.rules.text import one_line
from reviews.services import documents
from reviews.workflow import audit, transitions
from reviews.workflow.guards import STAFF, require_role
from reviews.workflow.lock import write_lock
from reviews.workflow.outbox import notify


@dataclass(frozen=True, slots=True)
class Receipt:
    invoices: tuple[Invoice, ...] = ()
    problem: str = ""  # Why a mail gave no invoice.


def receive(*, file: IO[bytes], name: str, source: Source, actor: User | None = None) -> Receipt:
    """Whatever is not a mail becomes an invoice, so that even a useless file has a visible outcome."""
    if actor:
        require_role(actor, *STAFF)
    document = documents.store(file)
    if document.media_type == documents.MAIL:
        return _receive_mail(Mail(document=document, source=source), actor)
    with write_lock():
        return Receipt((_enter(document, name, source, actor),))


def receive_from_mailbox(*, raw: bytes, mailbox: Mailbox) -> Receipt:
    document = documents.store(io.BytesIO(raw))
    return _receive_mail(Mail(document=document, source=Source.MAIL, mailbox=mailbox), None)


def _receive_mail(mail: Mail, actor: User | None) -> Receipt:
    if mail.document.size > MAX_MAIL_BYTES:
        unpacked = Unpacked(problem=f"The mail is larger than {MAX_MAIL_BYTES // MEGABYTE} MB.")
    else:
        unpacked = unpack(mail.document.read())
    stored = [(part, documents.store(io.BytesIO(part.data))) for part in unpacked.parts]
    with write_lock():
        if earlier := Mail.objects.filter(document=mail.document).first():
            audit.record("receive_mail_again", actor=actor, subject=earlier)
            return Receipt(problem="This very mail has been received before.")
        mail.sender, mail.subject = one_line(unpacked.sender, 320), one_line(unpacked.subject, 500)
        mail.problem = unpacked.problem
        mail.save()
        data = {"sha256": mail.document.sha256, "parts": len(stored)}
        event = audit.record("receive_mail", actor=actor, subject=mail, note=mail.problem, data=data)
        parts = [_file_part(mail, part, document, actor) for part, document in stored]
        if mail.problem:
            text = f"A mail from {mail.sender or 'an unknown sender'} gave no invoice."
            notify(event, User.objects.holding(Role.REVIEWER), text=text, path=mail.get_absolute_url())
    return Receipt(tuple(part.invoice for part in parts if part.invoice), mail.problem)


def _file_part(mail: Mail, part: Part, document: Document, actor: User | None) -> MailPart:
    invoice = None if part.ignored_because else _enter(document, part.name, mail.source, actor, mail)
    return MailPart.objects.create(
        mail=mail,
        document=document,
        file_name=_file_name(part.name),
        outcome=MailPart.Outcome.INVOICE if invoice else MailPart.Outcome.IGNORED,
        reason=part.ignored_because,
        invoice=invoice,
    )


def _enter(
    document: Document, name: str, source: str, actor: User | None, mail: Mail | None = None
) -> Invoice:
    invoice = Invoice(document=document, file_name=_file_name(name), source=source, mail=mail)
    data = {"sha256": document.sha256, "file_name": invoice.file_name, "source": source}
    transitions.enter(invoice, actor=actor, data=data | ({"sender": mail.sender} if mail else {}))
    return invoice


def _file_name(name: str) -> str:
    return one_line(name.replace("\\", "/").rpartition("/")[2], 255) or "unnamed"
