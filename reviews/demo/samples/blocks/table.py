"""Draws a table that sizes its columns to their content and continues over pages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from reviews.demo.samples.draft import HAIRLINE, WHITE, Draft
from reviews.demo.samples.sheet import Align, Pen

PAD = 7
LEAST_TEXT_SHARE = 0.3  # Of the table's width, kept for the column that wraps.


@dataclass(frozen=True, slots=True)
class TableColumn:
    heading: str
    cells: Sequence[str]
    align: Align = "right"
    details: Sequence[str] | None = None  # Only the one column that wraps has these, set under its cells.


class Table:
    def __init__(self, draft: Draft, columns: Sequence[TableColumn]) -> None:
        self._draft, self._columns, self._look = draft, columns, draft.style.table
        self._padding = draft.style.pick("row air", (6, 5, 7) if draft.style.tidy else (5, 1, 2, 3, 7))
        self._capitals = draft.style.has("capital headings", 0.35)
        natural = [0 if column.details is not None else self._natural_width(column) for column in columns]
        self._scale = min(1, draft.width * (1 - LEAST_TEXT_SHARE) / sum(natural))
        rest = draft.width - sum(natural) * self._scale
        self._widths = [width * self._scale or rest for width in natural]
        self._lefts = list(accumulate(self._widths, initial=draft.left))
        self._pen = replace(draft.body, size=draft.body.size * max(self._scale, 0.8))

    def draw(self) -> None:
        draft = self._draft
        draft.make_room(70)
        self._draw_headings()
        for row in range(len(self._columns[0].cells)):
            cells = self._cells(row)
            height = max(sum(pen.leading for _, pen in lines) for lines in cells) + 2 * self._padding
            if draft.y + height + 22 > draft.bottom:
                self._break_page(row)
            self._draw_row(row, cells, height)
        if self._look in ("plain", "striped"):
            draft.sheet.rule(draft.left, draft.right, draft.y, HAIRLINE)
        draft.y += 10

    def _natural_width(self, column: TableColumn) -> float:
        widest = max(map(self._draft.body.width, column.cells))
        heading = min(self._draft.bold.width(column.heading), 76)
        return max(widest, heading) + 2 * PAD + 6 * self._draft.style.tidy

    def _cells(self, row: int) -> list[list[tuple[str, Pen]]]:
        cells = []
        for column, width in zip(self._columns, self._widths, strict=True):
            if column.details is None:
                cells.append([(column.cells[row], self._pen)])
                continue
            small = replace(self._draft.muted, size=self._pen.size * 0.88)
            parts = ((column.cells[row], self._pen), (column.details[row], small))
            cells.append([(line, pen) for text, pen in parts for line in pen.wrap(text, width - 2 * PAD)])
        return cells

    def _write(self, index: int, y: float, text: str, pen: Pen) -> float:
        align, pad = self._columns[index].align, PAD * self._scale
        x = self._lefts[index] + pad if align == "left" else self._lefts[index + 1] - pad
        return self._draft.sheet.text(x, y, text, pen.aligned(align), self._widths[index] - 2 * pad)

    def _draw_headings(self) -> None:
        draft, colour = self._draft, self._draft.style.colour
        size = self._pen.size * (0.8 if self._capitals else 0.94)
        pen = replace(
            draft.accent, size=size, colour=WHITE if self._look == "band" else colour, line_height=1.2
        )
        headings = [
            pen.wrap(column.heading.upper() if self._capitals else column.heading, width - PAD)
            for column, width in zip(self._columns, self._widths, strict=True)
        ]
        height = max(map(len, headings)) * pen.leading + 12
        if self._look in ("band", "tinted", "boxed"):
            fill = colour if self._look == "band" else draft.pale_colour
            draft.sheet.box(draft.left, draft.y, draft.width, height, fill=fill)
        else:
            draft.sheet.rule(draft.left, draft.right, draft.y + height - 0.5, colour, 1)
        self._frame(height)
        for index, lines in enumerate(headings):
            for number, line in enumerate(lines):
                self._write(index, draft.y + 5 + number * pen.leading, line, pen)
        draft.y += height

    def _draw_row(self, row: int, cells: list[list[tuple[str, Pen]]], height: float) -> None:
        draft = self._draft
        if self._look == "striped" and row % 2:
            draft.sheet.box(draft.left, draft.y, draft.width, height, fill=draft.pale_colour)
        elif self._look in ("ruled", "band", "tinted"):
            draft.sheet.rule(draft.left, draft.right, draft.y + height, HAIRLINE)
        self._frame(height)
        for index, lines in enumerate(cells):
            y = draft.y + self._padding
            for line, pen in lines:
                y = self._write(index, y, line, pen)
        draft.y += height

    def _frame(self, height: float) -> None:
        if self._look == "boxed":
            for left, width in zip(self._lefts, self._widths, strict=False):
                self._draft.sheet.box(left, self._draft.y, width, height, edge=HAIRLINE)

    def _break_page(self, row: int) -> None:
        """Start a new page before this row."""
        self._draft.turn_page()
        self._draw_headings()
