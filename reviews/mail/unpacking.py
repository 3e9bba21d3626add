"""Finding the files in a mail by their content, whatever their names and declared types say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import Message
from typing import Any

from extraction.limits import MEGABYTE
from extraction.pages.media import media_type

MAX_MAIL_BYTES = 100 * MEGABYTE
MAX_PARTS = 200
MIN_PICTURE_BYTES = 20_000  # Smaller pictures are logos and icons.

_HEADER = re.compile(rb"^([!-9;-~]+):", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    data: bytes
    ignored_because: str = ""


@dataclass(frozen=True, slots=True)
class Unpacked:
    sender: str = ""
    subject: str = ""
    parts: tuple[Part, ...] = ()
    problem: str = ""  # Why it holds no invoice.


class _Lenient(policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        try:
            return super().header_fetch_parse(name, value)
        except Exception:  # noqa: BLE001 - a malformed header must not cost the attachments.
            return value


def looks_like_mail(start: bytes) -> bool:
    head = re.split(rb"\r?\n\r?\n", start.removeprefix(b"\xef\xbb\xbf").lstrip(), maxsplit=1)[0]
    if not (_HEADER.match(head) or head.startswith(b"From ")):
        return False
    names = {name.lower() for name in _HEADER.findall(head)}
    return (
        len(names & {b"from", b"to", b"subject", b"date", b"received", b"message-id", b"mime-version"}) >= 2
    )


def unpack(raw: bytes) -> Unpacked:
    """Never raises: a mail that cannot be taken apart is kept whole, with the problem named."""
    try:
        message = message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=_Lenient())
        sender, subject = str(message.get("From", "")), str(message.get("Subject", ""))
        parts = tuple(_parts(message))
    except Exception:  # noqa: BLE001 - the parser raises many kinds of error on malformed mail.
        return Unpacked(problem="The mail is malformed and could not be taken apart.")
    if len(parts) > MAX_PARTS:
        return Unpacked(sender, subject, problem=f"The mail has more than {MAX_PARTS} attachments.")
    if all(part.ignored_because for part in parts):
        return Unpacked(sender, subject, parts, "No invoice was attached.")
    return Unpacked(sender, subject, parts)


def _parts(message: Message) -> Iterator[Part]:
    for number, part in enumerate(message.walk(), start=1):
        data = part.get_payload(decode=True)
        if not isinstance(data, bytes):  # A container, whose children the walk visits.
            continue
        name, found_type = part.get_filename() or "", media_type(data)
        if name or not _is_body(part, data, found_type):
            yield Part(name or f"part-{number}", data, _reason_to_ignore(part, name, data, found_type))


def _is_body(part: Message, data: bytes, found_type: str | None) -> bool:
    """A fragment of HTML can pass for XML, and a letter can mention a PDF's signature."""
    if part.get_content_type() in ("text/plain", "text/html"):
        return not (found_type and data.lstrip().startswith((b"%PDF-", b"<?xml")))
    return part.get_content_maintype() == "text" and not found_type


def _reason_to_ignore(part: Message, name: str, data: bytes, found_type: str | None) -> str:
    if found_type is None:
        # A broken PDF becomes a failed invoice, where someone will see it.
        meant_as_pdf = part.get_content_type() == "application/pdf" or name.lower().endswith(".pdf")
        return "" if meant_as_pdf else "It is not a PDF, a picture or an e-invoice."
    if found_type.startswith("image/") and len(data) < MIN_PICTURE_BYTES:
        return "It is a small picture, such as a logo."
    return ""
