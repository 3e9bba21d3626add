"""Taking in a file, a mail or an archive. Intake only stores and returns; workers do the reading."""

import io
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import IO

from django.db.models import Q

from reviews.mail import archives, limits, unpacking
from reviews.mail.triage import Outcome
from reviews.mail.unpacking import Part, Unpacked
from reviews.models import Document, Event, Invoice, Mail, Mailbox, MailPart, Role, Source, User
from reviews.models.user import STAFF
from reviews.rules.text import one_line, storable
from reviews.services import documents
from reviews.workflow import audit, transitions
from reviews.workflow.guards import require_role
from reviews.workflow.lock import write_lock
from reviews.workflow.outbox import notify


@dataclass(frozen=True, slots=True)
class Receipt:
    invoices: tuple[Invoice, ...] = ()
    problem: str = ""  # Why a mail gave no invoice, or may hold another.


def receive(
    *, file: IO[bytes], name: str, source: Source, actor: User | None = None, claim: str = ""
) -> Receipt:
    """What is neither mail nor archive becomes an invoice, so that even a useless file has an outcome.

    A caller that may crash and come again with the same file names its `claim`, and gets the same invoice.
    """
    return prepare(file=file, name=name, source=source, actor=actor, claim=claim)()


def prepare(
    file: IO[bytes], *, name: str, source: Source, actor: User | None, claim: str = ""
) -> Callable[[], Receipt]:
    """Store and unpack, which is slow. What is returned enters the invoices, and may run under the lock."""
    if actor:
        require_role(actor, *STAFF)
    document = documents.store(file)
    if document.media_type in archives.CONTAINERS:
        unpacked = _unpack(document, name)
        if document.media_type not in (archives.MAIL, archives.OUTLOOK):
            unpacked = replace(unpacked, subject=unpacked.subject or _file_name(name))
        return _prepare_mail(Mail(document=document, source=source), unpacked, actor)
    return partial(_receive_file, document, name, source, actor, claim)


def receive_from_mailbox(*, file: IO[bytes], mailbox: Mailbox) -> Receipt:
    document = documents.store(file)
    return _receive_mail(
        Mail(document=document, source=Source.MAIL, mailbox=mailbox), _unpack(document), None
    )


def record_unfetched(*, headers: bytes, mailbox: Mailbox, problem: str) -> None:
    """For a mail that stays on the server, so that a person is sent to it."""
    mail = Mail(document=documents.store(io.BytesIO(headers)), source=Source.MAIL, mailbox=mailbox)
    _receive_mail(mail, unpacking.unopened(headers, problem), None)


def enter(
    document: Document,
    name: str,
    source: str,
    actor: User | None,
    mail: Mail | None = None,
    facts: Mapping[str, object] | None = None,
) -> Invoice:
    """The caller holds the write lock."""
    invoice = Invoice(document=document, file_name=_file_name(name), source=source, mail=mail)
    data = {"sha256": document.sha256, "file_name": invoice.file_name, "source": source, **(facts or {})}
    transitions.enter(invoice, actor=actor, data=data | ({"sender": mail.sender} if mail else {}))
    return invoice


def tell_reviewers(event: Event, mail: Mail) -> None:
    text = f"A mail from {mail.sender or 'an unknown sender'} needs a look."
    reviewers = User.objects.holding(Role.REVIEWER)
    notify(event, reviewers, text=text, detail=mail.problem, path=mail.get_absolute_url())


def _unpack(document: Document, name: str = "") -> Unpacked:
    if document.size <= limits.MAX_MAIL_BYTES:
        return unpacking.unpack(document.read(), name)
    with document.open() as file:
        return unpacking.too_large(file.read(documents.SNIFF_BYTES))


def _receive_file(document: Document, name: str, source: Source, actor: User | None, claim: str) -> Receipt:
    with write_lock():
        if claim and (earlier := document.invoices.filter(events__text__contains=claim).first()):
            return Receipt((earlier,))
        return Receipt((enter(document, name, source, actor, facts={"claim": claim} if claim else None),))


def _receive_mail(mail: Mail, unpacked: Unpacked, actor: User | None) -> Receipt:
    return _prepare_mail(mail, unpacked, actor)()


def _prepare_mail(mail: Mail, unpacked: Unpacked, actor: User | None) -> Callable[[], Receipt]:
    _describe(mail, unpacked)
    stored = [(part, documents.store(io.BytesIO(part.data))) for part in unpacked.parts]
    return partial(_enter_mail, mail, stored, actor)


def _enter_mail(mail: Mail, stored: list[tuple[Part, Document]], actor: User | None) -> Receipt:
    data: dict[str, object] = {"sha256": mail.document.sha256}
    with write_lock():
        if earlier := Mail.objects.filter(
            Q(fingerprint=mail.fingerprint) | Q(document=mail.document)
        ).first():
            audit.record("receive_mail_again", actor=actor, subject=earlier, data=data)
            return Receipt(problem="It has been received before.")
        mail.save()
        note = mail.problem or mail.ignored_because
        event = audit.record(
            "receive_mail", actor=actor, subject=mail, note=note, data=data | {"parts": len(stored)}
        )
        taken: dict[Document, Invoice] = {}
        for part, document in stored:
            row = _row(mail, part, document)
            if part.outcome == Outcome.INVOICE and document in taken:
                row.outcome, row.reason = (
                    Outcome.IGNORED,
                    f"It is the same file as {taken[document].file_name}.",
                )
            elif part.outcome == Outcome.INVOICE:
                row.invoice = taken[document] = enter(document, part.name, mail.source, actor, mail)
            row.save()
        if mail.is_task:
            tell_reviewers(event, mail)
    return Receipt(tuple(taken.values()), note)


def _describe(mail: Mail, unpacked: Unpacked) -> None:
    mail.fingerprint = unpacked.fingerprint or mail.document.sha256
    mail.sender, mail.subject = one_line(unpacked.sender, 320), one_line(unpacked.subject, 500)
    mail.message_id, mail.text = one_line(unpacked.message_id, 250), storable(unpacked.text)
    for name, value in asdict(unpacked.authentication).items():
        setattr(mail, name, one_line(value, 253))
    mail.problem, mail.ignored_because = unpacked.problem, unpacked.ignored_because
    mail.is_task = bool(mail.problem)


def _row(mail: Mail, part: Part, document: Document) -> MailPart:
    return MailPart(
        mail=mail,
        document=document,
        file_name=_file_name(part.name),
        inside=" › ".join(map(_file_name, part.inside)),
        embedded=part.embedded,
        outcome=part.outcome,
        reason=part.reason,
    )


def _file_name(name: str) -> str:
    """Without its folders, and without the invisible marks that can make `fdp.exe` look like `exe.pdf`."""
    name = one_line(name.replace("\\", "/").rpartition("/")[2], 255)
    return "".join(filter(str.isprintable, name)).strip() or "unnamed"
