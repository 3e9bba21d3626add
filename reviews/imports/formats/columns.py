"""Finds a table in a file by its headings."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from extraction.values.text import squash
from reviews.imports.formats.tables import Cell, Grid, SheetRow, TableError

VOCABULARY = tomllib.loads(Path(__file__).with_name("headings.toml").read_text(encoding="utf-8"))
MAX_TITLE_ROWS = 30  # Titles and notes may come before the headings.

_SPELLINGS = {name: list(map(squash, spellings)) for name, spellings in VOCABULARY["headings"].items()}
_TOTAL_LABELS = frozenset({"total", "totals", "grandtotal", "subtotal", "sum", "summe", "gesamt"})


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    read: Callable[..., object]  # One of the `read_` functions in `cells`.
    required: bool = False
    max_length: int = 200

    @property
    def label(self) -> str:
        return str(VOCABULARY["headings"][self.name][0])


@dataclass(frozen=True, slots=True)
class FoundTable:
    rows: list[SheetRow]  # Only rows that hold data.
    positions: dict[Column, int]
    width: int  # Up to the last heading.
    ignored: tuple[str, ...]  # The headings of columns that are not imported.
    encoding: str

    def cell(self, row: SheetRow, column: Column) -> Cell:
        position = self.positions[column]
        return row.cells[position] if position < len(row.cells) else ""


@dataclass(frozen=True, slots=True)
class _HeaderRow:
    row: SheetRow
    positions: dict[Column, int]
    grid: Grid
    rest: Iterator[SheetRow]


def find_table(grids: Sequence[Grid], columns: Sequence[Column]) -> FoundTable:
    headers = [header for grid in grids if (header := _best_header(grid, columns))]
    required = [column for column in columns if column.required]
    best = max(headers, key=lambda header: len(header.positions), default=None)
    if missing := [column.label for column in required if best is None or column not in best.positions]:
        where = f"Row {best.row.number} has" if best else "The file has"
        raise TableError(f"{where} no column headed {' or '.join(f'“{label}”' for label in missing)}.")
    assert best is not None
    sheet = best.grid.sheet
    for other in headers:
        if other.grid.sheet != sheet and len(other.positions) == len(best.positions):
            raise TableError(f"The sheets “{sheet}” and “{other.grid.sheet}” both fit. Remove one of them.")
    headings = [str(cell) for cell in best.row.cells]
    for column, position in best.positions.items():
        if list(map(squash, headings)).count(squash(headings[position])) > 1:
            raise TableError(f"Row {best.row.number} has two columns for “{column.label}”. Remove one.")
    return FoundTable(
        rows=_data_rows(best),
        positions=best.positions,
        width=max(position for position, heading in enumerate(headings, 1) if heading),
        ignored=tuple(text for at, text in enumerate(headings) if text and at not in best.positions.values()),
        encoding=best.grid.encoding,
    )


def _best_header(grid: Grid, columns: Sequence[Column]) -> _HeaderRow | None:
    """A title can look like a heading, so the row with the most known headings wins."""
    rows = iter(grid.rows)
    top = list(islice(rows, MAX_TITLE_ROWS))
    found = [_match_headings(row, columns) for row in top]
    if not any(found):
        return None
    at = max(range(len(top)), key=lambda index: len(found[index]))
    return _HeaderRow(top[at], found[at], grid, chain(top[at + 1 :], rows))


def _match_headings(row: SheetRow, columns: Sequence[Column]) -> dict[Column, int]:
    whole = [squash(str(cell)) for cell in row.cells]
    bare = [squash(re.sub(r"\(.*\)", "", str(cell)[:100])) for cell in row.cells]
    positions: dict[Column, int] = {}
    for column in columns:
        matches = (keys.index(s) for s in _SPELLINGS[column.name] for keys in (whole, bare) if s in keys)
        if unused := [position for position in matches if position not in positions.values()]:
            positions[column] = unused[0]
    return positions


def _data_rows(header: _HeaderRow) -> list[SheetRow]:
    """Leaves out empty rows, separators, comments, repeated headings and a last row of totals."""
    rows = [row for row in header.rest if row.cells != header.row.cells and not _is_filler(row)]
    return rows[:-1] if rows and _is_total_row(rows[-1]) else rows


def _filled_cells(row: SheetRow) -> list[str]:
    return [str(cell) for cell in row.cells if cell != ""]


def _is_filler(row: SheetRow) -> bool:
    cells = _filled_cells(row)
    return not any(map(str.isalnum, "".join(cells))) or (len(cells) == 1 and cells[0].startswith("# "))


def _is_total_row(row: SheetRow) -> bool:
    label, *figures = _filled_cells(row)
    return squash(label) in _TOTAL_LABELS and bool(figures) and not any(map(str.isalpha, "".join(figures)))
