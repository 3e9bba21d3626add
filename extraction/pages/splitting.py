"""Takes a file apart: into runs of pages, or into the files that are embedded in it."""

from collections.abc import Sequence

from extraction.errors import DocumentError
from extraction.limits import Limits
from extraction.pages.embedded import EmbeddedFile
from extraction.pages.files import open_file
from extraction.pages.pdf_file import PdfFile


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
