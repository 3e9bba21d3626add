"""Limits on the size, time and memory that one document may use."""

from dataclasses import dataclass

__all__ = ["Limits"]

MEGABYTE = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Limits:
    file_bytes: int = 25 * MEGABYTE
    pages: int = 100
    pixels: int = 60_000_000  # Of one image or rendered page.
    seconds: float = 120
    memory_bytes: int = 3072 * MEGABYTE  # Address space of the child process.
    scanned_pages: int = 8  # How many pages of one file are read by OCR. With 0, see `NeedsOcrError`.
    embedded_files: int = 200  # How many are taken out of one PDF.
    embedded_bytes: int = 100 * MEGABYTE  # Of all embedded files together.


def megabytes(size: int) -> str:
    """A size for a message, such as "25 MB"."""
    return f"{round(size / MEGABYTE, 2):g} MB"
