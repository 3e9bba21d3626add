"""Cuts a file into new files, a run of pages each."""

from collections.abc import Sequence

from extraction.errors import DocumentError
from extraction.limits import Limits
from extraction.pages.opening import open_file


def split_pages(
    data: bytes, runs: Sequence[tuple[int, int]], *, limits: Limits, password: str | None = None
) -> list[bytes]:
    with open_file(data, limits, password) as file:
        for first, last in runs:
            if not 1 <= first <= last <= file.page_count:
                raise DocumentError(f"The file has no pages {first} to {last}.")
        return [file.excerpt(first, last) for first, last in runs]
