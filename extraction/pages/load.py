"""Loads a file as pages of positioned words."""

import io
from dataclasses import dataclass

import pdfplumber
import pypdfium2

from extraction.document import Box, Page, Word
from extraction.errors import DocumentError
from extraction.limits import Limits
from extraction.pages.media import PDF, media_type


@dataclass(frozen=True, slots=True)
class Loaded:
    pages: tuple[Page, ...]
    page_count: int
    attachments: tuple[bytes, ...]
    versions: dict[str, str]


def load_pages(data: bytes, *, limits: Limits, password: str | None = None) -> Loaded:
    if media_type(data) != PDF:
        raise DocumentError("The file is not a PDF.")
    with pypdfium2.PdfDocument(data, password=password) as document:
        files = [document.get_attachment(index) for index in range(document.count_attachments())]
        attachments = tuple(bytes(file.get_data()) for file in files)
    with pdfplumber.open(io.BytesIO(data), password=password) as pdf:
        pages = tuple(_read(page) for page in pdf.pages[: limits.pages])
    kept = tuple(file for file in attachments if len(file) <= limits.file_bytes)
    return Loaded(pages, len(pages), kept, {"pdfplumber": pdfplumber.__version__})


def _read(page: pdfplumber.page.Page) -> Page:
    width, height = float(page.width), float(page.height)
    left, top = page.bbox[:2]
    words = tuple(
        Word(
            word["text"],
            Box(
                (word["x0"] - left) / width,
                (word["top"] - top) / height,
                (word["x1"] - left) / width,
                (word["bottom"] - top) / height,
            ),
            word["chars"][0]["size"],
            "bold" in word["chars"][0]["fontname"].lower(),
        )
        for word in page.extract_words(x_tolerance_ratio=0.15, use_text_flow=True, return_chars=True)
    )
    return Page(page.page_number, width, height, words)
