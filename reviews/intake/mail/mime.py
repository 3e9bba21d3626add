"""Parses one level of a MIME mail. A forwarded mail comes out as a file, like any other."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import Message

from extraction.pages.media import media_type
from reviews.intake.mail.bodies import html_to_text
from reviews.intake.mail.contents import AttachedFile, CannotOpenError, ContainerContents
from reviews.intake.mail.limits import MAX_PARTS, TOO_MANY_PARTS

FORWARDED = "application/x-forwarded-mail"
_REPORT = "application/x-mail-report"
_HEADER = re.compile(rb"^([!-9;-~]+):", re.MULTILINE)
_USUAL_HEADERS = frozenset(b"from to subject date received message-id mime-version content-type".split())
_MAX_DIVIDERS = 50 * MAX_PARTS
_MAX_NESTING = 50


class _MimePart(Message):
    def get_content_type(self) -> str:
        """By default, the parser descends into a forwarded mail without decoding its base64."""
        declared = super().get_content_type()
        if declared in ("message/rfc822", "message/global"):
            return FORWARDED
        return _REPORT if declared.startswith("message/") else declared


class _RawHeaderPolicy(policy.Compat32):
    """The modern policy cuts unquoted file names short, and raises on some malformed headers."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value.replace("\r", "").replace("\n", "")


def looks_like_mail(start: bytes) -> bool:
    head = re.split(rb"\r?\n\r?\n", _strip_bom(start), maxsplit=1)[0].lower()
    if not (_HEADER.match(head) or head.startswith(b"from ")):
        return False
    usual = _USUAL_HEADERS.intersection(_HEADER.findall(head))
    return len(usual) >= 2 or head.startswith(b"content-type: multipart/")


def open_mail(raw: bytes) -> ContainerContents:
    if raw.count(b"\n--") > _MAX_DIVIDERS:  # Counting is quick, and parsing so many parts is not.
        raise CannotOpenError(TOO_MANY_PARTS)
    message = parse(raw)
    return ContainerContents(
        files=tuple(_attachments(message)),
        sender=decode_sender(message.get("From", "")),
        subject=_decode_header(message.get("Subject", "")),
        text=_body_text(message),
        headers=message,
    )


def parse(raw: bytes) -> Message:
    return message_from_bytes(_strip_bom(raw), _MimePart, policy=_RawHeaderPolicy())


def decode_sender(value: str) -> str:
    """Empty if comments or groups may nest deeply enough to overwhelm an address parser."""
    sender = _decode_header(value, "From")
    return sender if sender.count("(") + sender.count(":") <= _MAX_NESTING else ""


def _decode_header(value: str, header: str = "Subject") -> str:
    """Decode RFC 2047 words and raw UTF-8."""
    value = value[:2000]
    try:
        return str(policy.default.header_factory(header, value))
    except Exception:  # noqa: BLE001 - a malformed header must not lose the attachments.
        return value


def _strip_bom(raw: bytes) -> bytes:
    return raw.removeprefix(b"\xef\xbb\xbf").lstrip()


def _attachments(message: Message) -> Iterator[AttachedFile]:
    for part in message.walk():
        if not part.is_multipart() and not _is_body(part):
            embedded = "Content-ID" in part and part.get_content_disposition() != "attachment"
            yield AttachedFile(_file_name(part), _payload(part), part.get_content_type(), embedded)


def _body_text(part: Message) -> str:
    if not part.is_multipart():
        return _leaf_text(part) if _is_body(part) else ""
    texts = [
        text for child in part.get_payload() if isinstance(child, Message) and (text := _body_text(child))
    ]
    # The last alternative is the fullest. The plain one often only asks for a better mail program.
    return "\n\n".join(texts[-1:] if part.get_content_subtype() == "alternative" else texts)


def _leaf_text(part: Message) -> str:
    try:
        text = _payload(part).decode(part.get_content_charset() or "utf-8", "replace")
    except (LookupError, ValueError):  # An unknown character set must not lose the attachments.
        text = _payload(part).decode("utf-8", "replace")
    return html_to_text(text) if part.get_content_subtype() == "html" else text.strip()


def _is_body(part: Message) -> bool:
    """A fragment of HTML can pass for XML, and a letter can mention a PDF's signature."""
    if _file_name(part) or part.get_content_disposition() == "attachment":
        return False
    if part.get_content_type() not in ("text/plain", "text/html", _REPORT):
        return False
    data = _payload(part)
    is_document = media_type(data) and data.lstrip().startswith((b"%PDF-", b"<?xml"))
    return not (is_document or b"\0\0" in data[:32])


def _payload(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _file_name(part: Message) -> str:
    try:
        return _decode_header(part.get_filename() or "")
    except (ValueError, TypeError):  # The name has misnumbered sections or an invalid character set.
        return ""
