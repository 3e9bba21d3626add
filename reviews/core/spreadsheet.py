"""CSV that a spreadsheet opens as text, never as formulas."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def looks_like_formula(text: str) -> bool:
    return text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))


def escape_formula(cell: object) -> object:
    """Numbers and dates pass as they are; text that could run gets a leading apostrophe."""
    return "'" + cell if isinstance(cell, str) and looks_like_formula(cell) else cell


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """UTF-8 with a byte order mark, without which Excel assumes a local encoding."""
    yield codecs.BOM_UTF8 + _line(header)
    yield from map(_line, rows)


def _line(row: Sequence[object]) -> bytes:
    buffer = io.StringIO()
    # All text is quoted, so that no other separator can start a new cell inside it.
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerow(map(escape_formula, row))
    return buffer.getvalue().encode()
