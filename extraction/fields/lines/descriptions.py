"""Collects each line's description, which may run over rows above and below its amount."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from extraction.boxes import enclosing, shared_width
from extraction.document import Box
from extraction.fields.lines.columns import AmountEntry
from extraction.fields.lines.headings import ColumnRole
from extraction.fields.lines.rows import TableCell, TableRow
from extraction.values.text import count_letters, has_words

_WRAPPED = 0.9  # The widest gap inside one description, in heights of a row.
_CLEARLY_WIDER = 0.15
_MOST_ROWS = 30


@dataclass(frozen=True, slots=True)
class LineDescription:
    text: str
    box: Box  # Of the whole line.


def find_descriptions(entries: list[AmountEntry], rows: list[TableRow]) -> Iterator[LineDescription]:
    taken = -1
    for position, (entry, following) in enumerate(zip(entries, [*entries[1:], None], strict=True), 1):
        floor = max(taken, entry.header.last_row if entry.header else -1)
        above = _rows_above(entry.row, rows, floor)
        below = _rows_below(entry.row, rows, following.row if following else None)
        taken = entry.row.index + len(below)
        own = [*above, entry.row, *below]
        cells = _description_cells(entry, own)
        box = enclosing([entry.row.box, *(cell.box for cell in cells)])
        text = " ".join(cell.text for cell in cells)
        yield LineDescription(re.sub(rf"^0*{position}[.)]? (?=\D)", "", text), box)


def _rows_above(row: TableRow, rows: list[TableRow], floor: int) -> list[TableRow]:
    """Text above the amount counts when the amount is centred on it, or has none beside it."""
    first, highest = row.index, max(floor, row.index - _MOST_ROWS) + 1
    while first > highest and _continues(rows[first - 1], rows[first - 1], rows[first]):
        first -= 1
    return rows[first : row.index] if floor >= 0 or not any(cell.is_prose for cell in row.cells) else []


def _rows_below(row: TableRow, rows: list[TableRow], following: TableRow | None) -> list[TableRow]:
    last, ceiling = row.index, min(following.index if following else len(rows), row.index + _MOST_ROWS)
    while last + 1 < ceiling and _continues(rows[last + 1], rows[last], rows[last + 1]):
        last += 1
    if following and last + 1 == following.index:
        # The text runs on to the next line, so the widest gap divides it.
        gaps = {index: rows[index].gap_to(rows[index + 1]) for index in range(row.index, last + 1)}
        widest = max(gaps, key=gaps.__getitem__)
        if gaps[widest] > gaps[last] + _CLEARLY_WIDER:
            last = widest
    return rows[row.index + 1 : last + 1]


def _continues(row: TableRow, upper: TableRow, lower: TableRow) -> bool:
    return upper.gap_to(lower) < _WRAPPED and not any(
        figure.is_money and figure.alone for figure in row.figures
    )


def _description_cells(entry: AmountEntry, rows: list[TableRow]) -> list[TableCell]:
    """The cells that line up with the best one: under a heading for descriptions, or else the wordiest."""
    cells = [cell for row in rows for cell in row.cells if cell.box.left < entry.figure.box.left]
    if not cells:
        return []

    def rank(cell: TableCell) -> tuple[bool, bool, int]:
        headed = entry.header is not None and entry.header.over(cell.box).role is ColumnRole.DESCRIPTION
        return headed and cell.is_prose, ":" not in cell.text, count_letters(cell.text)

    best = max(cells, key=rank)
    return [cell for cell in cells if shared_width(cell.box, best.box) > 0 and has_words(cell.text)]
