"""Storing originals, and showing their pages."""

import hashlib
from functools import cache
from typing import IO

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from extraction.limits import Limits
from extraction.pages.media import media_type
from extraction.sandbox import Sandbox
from reviews.mail.archives import container_type
from reviews.models import Document, Invoice, StoredReading, User
from reviews.workflow import audit
from reviews.workflow.lock import write_lock

LIMITS = Limits()
SNIFF_BYTES = 65_536


@cache
def sandbox() -> Sandbox:
    """This process's own child, in which every document is parsed."""
    return Sandbox(LIMITS)


def store(file: IO[bytes]) -> Document:
    """Keep the bytes, then the row. A crash in between leaves only a file that nothing points to."""
    file.seek(0)
    start = file.read(SNIFF_BYTES)
    kind = container_type(file) or media_type(start) or "application/octet-stream"
    sha256 = file_digest(file)
    document = Document(sha256=sha256, size=file.tell(), media_type=kind)
    if not default_storage.exists(document.storage_name):
        default_storage.save(document.storage_name, File(file))
    defaults = {"size": document.size, "media_type": document.media_type}
    return Document.objects.get_or_create(sha256=sha256, defaults=defaults)[0]


def file_digest(file: IO[bytes]) -> str:
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()


def download(*, document: Document, actor: User, invoice: Invoice | None = None) -> IO[bytes]:
    file = document.open()
    with write_lock():
        audit.record("download", actor=actor, invoice=invoice, subject=document)
    return file


def page_image(*, invoice: Invoice, number: int) -> IO[bytes]:
    """One page as WebP, turned as the reader turned it. It is drawn once and then kept."""
    stored = StoredReading.objects.filter(invoice=invoice).first()
    turn = next((page.turn for page in stored.pages if page.number == number), 0.0) if stored else 0.0
    sha256 = invoice.document.sha256
    name = f"pages/{sha256[:2]}/{sha256}-{number}-{turn:.2f}.webp"
    if not default_storage.exists(name):
        password = invoice.file_password or None
        image = sandbox().render(invoice.document.read(), number, turn=turn, password=password)
        default_storage.save(name, ContentFile(image))
    return default_storage.open(name)
