"""Collects each line's description, which may run over rows above and below its amount."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from extraction.boxes import enclosing, shared_width
from extraction.document import Box
from extraction.fields.lines.columns import Entry
from extraction.fields.lines.headings import Role
from extraction.fields.lines.rows import Cell, Row
from extraction.values.text import count_letters, has_words

_WRAPPED = 0.9  # The widest gap inside one description, in heights of a row.
_CLEARLY_WIDER = 0.15
_MOST_ROWS = 30


@dataclass(frozen=True, slots=True)
class Description:
    text: str
    box: Box  # Of the whole line.


def describe(entries: list[Entry], rows: list[Row]) -> Iterator[Description]:
    taken = -1
    for position, (entry, following) in enumerate(zip(entries, [*entries[1:], None], strict=True), 1):
        floor = max(taken, entry.header.last_row if entry.header else -1)
        above = _above(entry.row, rows, floor)
        below = _below(entry.row, rows, following.row if following else None)
        taken = entry.row.index + len(below)
        own = [*above, entry.row, *below]
        cells = _describing(entry, own)
        box = enclosing([entry.row.box, *(cell.box for cell in cells)])
        text = " ".join(cell.text for cell in cells)
        yield Description(re.sub(rf"^0*{position}[.)]? (?=\D)", "", text), box)


def _above(row: Row, rows: list[Row], floor: int) -> list[Row]:
    """Text above the amount counts when the amount is centred on it, or has none beside it."""
    first, highest = row.index, max(floor, row.index - _MOST_ROWS) + 1
    while first > highest and _continues(rows[first - 1], rows[first - 1], rows[first]):
        first -= 1
    return rows[first : row.index] if floor >= 0 or not any(cell.is_prose for cell in row.cells) else []


def _below(row: Row, rows: list[Row], following: Row | None) -> list[Row]:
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


def _continues(row: Row, upper: Row, lower: Row) -> bool:
    return upper.gap_to(lower) < _WRAPPED and not any(
        figure.is_money and figure.alone for figure in row.figures
    )


def _describing(entry: Entry, rows: list[Row]) -> list[Cell]:
    """The cells that line up with the best one: under a heading for descriptions, or else the wordiest."""
    cells = [cell for row in rows for cell in row.cells if cell.box.left < entry.figure.box.left]
    if not cells:
        return []

    def rank(cell: Cell) -> tuple[bool, bool, int]:
        headed = entry.header is not None and entry.header.over(cell.box).role is Role.DESCRIPTION
        return headed and cell.is_prose, ":" not in cell.text, count_letters(cell.text)

    best = max(cells, key=rank)
    return [cell for cell in cells if shared_width(cell.box, best.box) > 0 and has_words(cell.text)]
