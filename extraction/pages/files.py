"""Opens a PDF or an image by its content, to render a page, split it or list its embedded files."""

import io
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from extraction.errors import DocumentError
from extraction.limits import Limits
from extraction.pages.geometry import turn_picture, turned_size
from extraction.pages.image_file import ImageFile
from extraction.pages.media import PDF, XML, EmbeddedFile, media_type
from extraction.pages.pdf_file import PdfFile
from extraction.pages.validation import check_size

DocumentFile = PdfFile | ImageFile
_WIDTH = 1600
_GREATEST_HEIGHT = 8000


def open_file(data: bytes, limits: Limits, password: str | None) -> closing[DocumentFile]:
    check_size(data, limits)
    kind = media_type(data)
    if kind is None:
        raise DocumentError("The file is not a PDF, a picture or an XML e-invoice.")
    if kind == XML:
        raise DocumentError("An XML file has no pages.")
    return closing(PdfFile(data, limits, password) if kind == PDF else ImageFile(data, limits))


def render_page(
    data: bytes, number: int, *, turn: float = 0.0, limits: Limits, password: str | None = None
) -> bytes:
    """Page `number` as WebP. With the page's own `turn`, its boxes are fractions of this image."""
    # One page costs the same however many there are, so a file that is too long to read can still be shown.
    with open_file(data, replace(limits, pages=sys.maxsize), password) as file:
        if not 1 <= number <= file.page_count:
            raise DocumentError(f"The file has no page {number}.")
        width, height = turned_size(*file.size(number), turn)
        picture = file.draw(number, min(_WIDTH / width, _GREATEST_HEIGHT / height))
    encoded = io.BytesIO()
    turn_picture(picture, turn).save(encoded, "WEBP", quality=85, method=1)
    return encoded.getvalue()


def split_pages(
    data: bytes, runs: Sequence[tuple[int, int]], *, limits: Limits, password: str | None = None
) -> list[bytes]:
    with open_file(data, limits, password) as file:
        for first, last in runs:
            if not 1 <= first <= last <= file.page_count:
                raise DocumentError(f"The file has no pages {first} to {last}.")
        return [file.excerpt(first, last) for first, last in runs]


def embedded_files(data: bytes, *, limits: Limits, password: str | None = None) -> list[EmbeddedFile]:
    with open_file(data, limits, password) as file:
        return file.embedded_files() if isinstance(file, PdfFile) else []
