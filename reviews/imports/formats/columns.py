"""Finding a table in a file by its headings."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from extraction.values.text import squash
from reviews.imports.formats.tables import Cell, Grid, Line, TableError

VOCABULARY = tomllib.loads(Path(__file__).with_name("headings.toml").read_text(encoding="utf-8"))
LINES_ABOVE = 30  # Of titles and notes, before the headings.

_SPELLINGS = {name: list(map(squash, spellings)) for name, spellings in VOCABULARY["headings"].items()}
_SUM_LABELS = frozenset({"total", "totals", "grandtotal", "subtotal", "sum", "summe", "gesamt"})


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    read: Callable[..., object]  # One of those in `cells`.
    required: bool = False
    max_length: int = 200

    @property
    def label(self) -> str:
        return str(VOCABULARY["headings"][self.name][0])


@dataclass(frozen=True, slots=True)
class Table:
    lines: list[Line]  # Those that hold data.
    places: dict[Column, int]
    width: int  # Up to the last heading.
    ignored: tuple[str, ...]  # The headings of columns that are not imported.
    encoding: str

    def cell(self, line: Line, column: Column) -> Cell:
        place = self.places[column]
        return line.cells[place] if place < len(line.cells) else ""


@dataclass(frozen=True, slots=True)
class _Header:
    line: Line
    places: dict[Column, int]
    grid: Grid
    rest: Iterator[Line]


def find_table(grids: Sequence[Grid], columns: Sequence[Column]) -> Table:
    headers = [header for grid in grids if (header := _best_header(grid, columns))]
    required = [column for column in columns if column.required]
    best = max(headers, key=lambda header: len(header.places), default=None)
    if missing := [column.label for column in required if best is None or column not in best.places]:
        where = f"Row {best.line.number} has" if best else "The file has"
        raise TableError(f"{where} no column headed {' or '.join(f'“{label}”' for label in missing)}.")
    assert best is not None
    if rival := next(
        (h for h in headers if h.grid.sheet != best.grid.sheet and len(h.places) == len(best.places)), None
    ):
        raise TableError(
            f"The sheets “{best.grid.sheet}” and “{rival.grid.sheet}” both have these columns. Remove one."
        )
    headings = [str(cell) for cell in best.line.cells]
    for column, place in best.places.items():
        if list(map(squash, headings)).count(squash(headings[place])) > 1:
            raise TableError(f"Row {best.line.number} has two columns for “{column.label}”. Remove one.")
    return Table(
        lines=_data_lines(best),
        places=best.places,
        width=max(place for place, heading in enumerate(headings, 1) if heading),
        ignored=tuple(h for place, h in enumerate(headings) if h and place not in best.places.values()),
        encoding=best.grid.encoding,
    )


def _best_header(grid: Grid, columns: Sequence[Column]) -> _Header | None:
    """A title may itself read like one heading, so the line with the most of them wins."""
    lines = iter(grid.lines)
    top = list(islice(lines, LINES_ABOVE))
    found = [_places(line, columns) for line in top]
    if not any(found):
        return None
    at = max(range(len(top)), key=lambda index: len(found[index]))
    return _Header(top[at], found[at], grid, chain(top[at + 1 :], lines))


def _places(line: Line, columns: Sequence[Column]) -> dict[Column, int]:
    whole = [squash(str(cell)) for cell in line.cells]
    bare = [squash(re.sub(r"\(.*\)", "", str(cell)[:100])) for cell in line.cells]
    places: dict[Column, int] = {}
    for column in columns:
        fitting = (keys.index(s) for s in _SPELLINGS[column.name] for keys in (whole, bare) if s in keys)
        if (place := next((place for place in fitting if place not in places.values()), None)) is not None:
            places[column] = place
    return places


def _data_lines(header: _Header) -> list[Line]:
    """Without empty lines, rules, comments, repeated headings, or a sum under the table."""
    lines = [
        line for line in header.rest if line.cells != header.line.cells and not _is_filler(_filled(line))
    ]
    return lines[:-1] if lines and _is_a_sum(_filled(lines[-1])) else lines


def _filled(line: Line) -> list[str]:
    return [str(cell) for cell in line.cells if cell != ""]


def _is_filler(cells: list[str]) -> bool:
    return not any(map(str.isalnum, "".join(cells))) or (len(cells) == 1 and cells[0].startswith("# "))


def _is_a_sum(cells: list[str]) -> bool:
    label, *figures = cells
    return squash(label) in _SUM_LABELS and bool(figures) and not any(map(str.isalpha, "".join(figures)))
