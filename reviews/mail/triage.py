"""Judging, from its first bytes alone, whether a file that came in a mail is worth reading."""

import struct
from enum import StrEnum

from extraction.pages.media import PDF, XML, media_type
from reviews.mail.contents import ENCRYPTED, Enclosure
from reviews.mail.words import WORDS

_MIN_PAGE_PIXELS = 600  # On the longer side. Less cannot hold a legible invoice.
_MIN_PICTURE_BYTES = 2000  # For a picture whose size in pixels is not known.
_EINVOICE_MARKS = (b"Invoice", b"CreditNote", b"CrossIndustryDocument", b"FatturaElettronica", b"Facturae")
_OTHER_ARCHIVES = (b"7z\xbc\xaf", b"Rar!", b"\x1f\x8b")
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


class Outcome(StrEnum):
    INVOICE = "invoice"  # It is to be read.
    OPENED = "opened"
    KEPT = "kept"
    IGNORED = "ignored"
    UNOPENED = "unopened"  # It may hold an invoice, so a person has to look.


def judge(file: Enclosure) -> tuple[Outcome, str]:
    """The outcome, and the reason for it."""
    found = media_type(file.data)
    if found == PDF or (found == XML and _is_einvoice(file.data)):
        return Outcome.INVOICE, ""
    if found and found != XML:
        if _is_too_small(file.data):
            return Outcome.IGNORED, "It is a small picture, such as a logo."
        return Outcome.INVOICE, ""
    if file.declared_type == PDF or file.name.lower().endswith(".pdf"):
        return Outcome.INVOICE, ""  # A broken PDF becomes a failed invoice, where someone will see it.
    return _judge_unreadable(file)


def _judge_unreadable(file: Enclosure) -> tuple[Outcome, str]:
    if not file.data.strip():
        return Outcome.IGNORED, "It is empty."
    if file.declared_type.endswith("-signature"):
        return Outcome.IGNORED, "It is the mail's digital signature."
    if file.data.startswith(b"-----BEGIN PGP MESSAGE"):
        return Outcome.UNOPENED, ENCRYPTED
    if file.data.startswith(_OTHER_ARCHIVES):
        return Outcome.UNOPENED, "Only zip archives are opened. Unpack it yourself, and upload what is in it."
    if file.data.startswith(b"GIF8") or (file.embedded and file.declared_type.startswith("image/")):
        return Outcome.IGNORED, "It is a picture that decorates the mail."
    if any(word in file.name.lower() for word in WORDS.invoice_file_names):
        return Outcome.UNOPENED, "Its name says that it is an invoice, but this type of file cannot be read."
    return Outcome.KEPT, "It is not a PDF, a scan or an e-invoice, so it was not read."


def _is_einvoice(xml: bytes) -> bool:
    """By the name of its root element. One in a syntax that is not read becomes a failure that says so."""
    tags = xml[:65_536].replace(b"\0", b"")
    while (comment := tags.find(b"<!--")) >= 0:
        tags = tags[:comment] + tags[comment:].partition(b"-->")[2]
    names = (tag.split(b">")[0].split()[:1] for tag in tags.split(b"<")[1:])
    root = next((name[0] for name in names if name and name[0][:1].isalpha()), b"")
    return root.endswith((*_EINVOICE_MARKS, b"StandardBusinessDocument"))


def _is_too_small(picture: bytes) -> bool:
    try:
        size = _pixels(picture)
    except struct.error:
        size = None
    if size is None:
        return len(picture) < _MIN_PICTURE_BYTES
    width, height = size
    is_banner = height < _MIN_PAGE_PIXELS and width >= 2.5 * height
    return max(size) < _MIN_PAGE_PIXELS or is_banner


def _pixels(picture: bytes) -> tuple[int, int] | None:
    """Read from the header by hand, since decoders run only in the reader's child process."""
    if picture.startswith(b"\x89PNG"):
        width, height = struct.unpack_from(">II", picture, 16)
        return width, height
    position = 2
    while picture.startswith(b"\xff\xd8") and picture.startswith(b"\xff", position):
        marker, length, _, height, width = struct.unpack_from(">xBHBHH", picture, position)
        if marker in _JPEG_FRAMES:
            return width, height
        position += 2 + length
    return None
