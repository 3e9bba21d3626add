"""Which party a cell speaks of, by the heading over its block of address lines."""

import re
from typing import NamedTuple

from extraction.fields.layout import Cell, Layout, has_words
from extraction.fields.vocabulary import Mention

HEADINGS = frozenset({"seller", "buyer", "ship_to", "payee"})
_LONGEST_BLOCK = 9
_END_OF_HEADING = re.compile(r"[\s.]*(?:$|:|[/(][^\d:]*(?:$|:))")
_PLAIN_HEADING_LENGTH = 7  # "Bill to Acme" needs no colon; "To Do" and "Client Services" do.


class Side(NamedTuple):
    party: str  # One of HEADINGS.
    line: int  # From 0, the first line after the heading.


class Parties:
    def __init__(self, layout: Layout) -> None:
        self._sides: dict[Cell, Side] = {}
        self._blocks: dict[Cell, list[Cell]] = {}
        for cell in layout.cells:
            above = _line_above(cell)
            block = self._blocks[above] if above in self._blocks and not heading(cell) else []
            block = block if len(block) < _LONGEST_BLOCK + 3 else []
            block.append(cell)
            self._blocks[cell] = block
            if side := self._side(cell, above):
                self._sides[cell] = side

    def side(self, cell: Cell) -> Side | None:
        return self._sides.get(cell)

    def block(self, cell: Cell) -> list[Cell]:
        """The lines set close over and under the cell, with it, from the top."""
        return self._blocks[cell]

    def is_customers(self, cell: Cell) -> bool:
        side = self.side(cell)
        return side is not None and side.party in ("buyer", "ship_to")

    def _side(self, cell: Cell, above: Cell | None) -> Side | None:
        if own := heading(cell):
            return Side(min(own.concepts & HEADINGS), -1 if _is_bare(cell) else 0)
        before = cell.before
        left = self._sides.get(before) if before else None
        near = before is not None and cell.left - before.right < 0.2 * cell.page.width
        over = cell.close_above(2.5)
        if (
            over
            and (side := self._sides.get(over))
            and side.line == -1
            and abs(cell.left - over.left) < 4 * cell.height
        ):
            return Side(side.party, 0)
        if before and left and left.line == -1 and near and not _heads_a_block(before):
            return Side(left.party, 0)
        if above and (side := self._sides.get(above)) and side.line < _LONGEST_BLOCK:
            return Side(side.party, side.line + 1)
        if before and left and left.line >= 0 and _is_a_prompt(before):
            return left
        return None


def heading(cell: Cell) -> Mention | None:
    """The opening words of the cell, if they say whose details follow."""
    mention = cell.opens_with(HEADINGS)
    if not mention:
        return None
    is_plain = " " in cell.text[mention.start : mention.end] and mention.end >= _PLAIN_HEADING_LENGTH
    return mention if is_plain or _END_OF_HEADING.match(cell.text, mention.end) else None


def after_heading(cell: Cell) -> int:
    """Where the cell's text goes on after its heading."""
    mention = heading(cell)
    if not mention:
        return 0
    closed = _END_OF_HEADING.match(cell.text, mention.end)
    return closed.end() if closed else mention.end


def _is_bare(cell: Cell) -> bool:
    return not has_words(cell.text[after_heading(cell) :])


def _is_a_prompt(cell: Cell) -> bool:
    return cell.text.endswith(":") or (
        len(cell.words) <= 3 and not cell.has_digit and bool(cell.concepts & {"name", "tax_id"})
    )


def _heads_a_block(cell: Cell) -> bool:
    below = cell.close_below(1.5)
    return (
        below is not None
        and abs(below.left - cell.left) < cell.height
        and not _is_a_prompt(below)
        and not heading(below)
    )


def _line_above(cell: Cell) -> Cell | None:
    above = cell.close_above(1.1)
    return above if above and cell.lines_up_with(above) else None
