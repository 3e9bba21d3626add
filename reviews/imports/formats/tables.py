"""Reads the cells of a CSV or XLSX file."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from charset_normalizer import CharsetMatch, from_bytes

from extraction.limits import MEGABYTE

MAX_BYTES = 10 * MEGABYTE
MAX_UNPACKED_BYTES = 100 * MEGABYTE
MAX_ROWS = 200_000
MAX_COLUMNS = 200
DEFAULT_ENCODING = "cp1252"  # Of a text file that is not Unicode, unless the user chooses another.
ENCODINGS = {
    "cp1252": "Western European (Windows)",
    "cp1250": "Central European (Windows)",
    "cp1251": "Cyrillic (Windows)",
    "cp1257": "Baltic (Windows)",
    "cp850": "Western European (DOS)",
    "mac_roman": "Western European (Mac)",
}

_SEPARATORS = ",;\t|"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"

Cell = str | Decimal | date  # Only workbooks have typed numbers and dates.


class TableError(Exception):
    """The file cannot be read as a table. The message says why, and what to do."""


@dataclass(frozen=True, slots=True)
class SheetRow:
    number: int  # From 1, as a spreadsheet counts.
    cells: tuple[Cell, ...]


@dataclass(frozen=True, slots=True)
class Grid:
    """One sheet of a workbook, or one way to split a text file."""

    sheet: str  # Empty for a text file.
    rows: Iterable[SheetRow]
    encoding: str = ""  # Empty for a workbook.


def read_grids(data: bytes, *, encoding: str = "") -> list[Grid]:
    """Every way to read the file. The table is in whichever grid has its headings."""
    if data.startswith(_XLS_SIGNATURE):
        raise TableError("This is an old .xls workbook, or one with a password. Save it as XLSX or CSV.")
    if data.startswith(b"PK\x03\x04"):
        return _read_sheets(data)
    decoded = _decode(data, encoding or DEFAULT_ENCODING)
    if decoded is None or "\0" in (text := str(decoded)) or text.startswith("%PDF"):
        raise TableError("This is not a CSV or XLSX file. If it is, choose its encoding or save it as UTF-8.")
    if not text.strip():
        raise TableError("The file is empty.")
    return [Grid("", _read_csv_rows(text, separator), decoded.encoding) for separator in _SEPARATORS]


def _decode(data: bytes, code_page: str) -> CharsetMatch | None:
    candidates = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", code_page]
    matches = from_bytes(data, cp_isolation=candidates, threshold=1.0, preemptive_behaviour=False)
    # Not `best()`, which on a short file takes UTF-8 with a ™ or € for Windows-1252.
    return min(matches, key=lambda each: (each.encoding != "utf_8", each.encoding != code_page), default=None)


def _read_csv_rows(text: str, separator: str) -> Iterator[SheetRow]:
    reader = csv.reader(
        io.StringIO(text.rstrip("\x1a"), newline=None), delimiter=separator, skipinitialspace=True
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if any(cell.count(separator) > 1 and "\n" in cell for cell in cells) and text.count('"') % 2:
                raise TableError(f"Row {number}: a quotation mark is opened and never closed.")
            yield _make_row(number, cells)
    except csv.Error:
        raise TableError(f"Row {number + 1}: a cell is too long. Is a quotation mark left open?") from None


def _read_sheets(data: bytes) -> list[Grid]:
    import openpyxl  # noqa: PLC0415 - loads numpy too: 20 MB that an idle server does not need.

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise TableError("The workbook is too large once it is unpacked. Import it in parts.")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which are not used.
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            with closing(workbook):
                shown = (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible")
                return [Grid(sheet.title, list(_read_sheet_rows(sheet))) for sheet in shown]
    except TableError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and the XML parser raise.
        raise TableError("The workbook is damaged, or is not an XLSX file. Save it again as XLSX.") from error


def _read_sheet_rows(sheet: Any) -> Iterator[SheetRow]:
    sheet.reset_dimensions()  # Some programs write wrong dimensions, which would cut the table short.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if values := [_cell_value(cell) for cell in cells[:MAX_COLUMNS]]:
            yield _make_row(number, values)
        elif number > 10 * MAX_ROWS:
            raise TableError("The sheet has more rows than a spreadsheet can hold.")


def _cell_value(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return Decimal(f"{value:.15g}")  # A spreadsheet keeps 15 digits; the rest is binary noise.


def _make_row(number: int, cells: Iterable[Cell]) -> SheetRow:
    row = SheetRow(number, tuple(cell.strip() if isinstance(cell, str) else cell for cell in cells))
    if number > MAX_ROWS and any(row.cells):
        raise TableError(f"The file has more than {MAX_ROWS:,} rows. Import it in parts.")
    return row
