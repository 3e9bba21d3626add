"""Draws labels with their values: beside them, above them, or in a grid."""

from collections.abc import Sequence
from dataclasses import replace

from reviews.demo.samples.draft import HAIRLINE, Draft, LabelValue
from reviews.demo.samples.sheet import Pen


def draw_rows(draft: Draft, facts: Sequence[LabelValue], left: float, right: float, y: float) -> float:
    """Labels at the left and their values at the right; returns the y below."""
    pen, split = measure_values(draft, facts, right - left)
    for fact in facts:
        draft.sheet.text(left, y, draft.labelled(fact.label), draft.label, right - left - split - 10)
        y = draft.sheet.text(right, y, fact.value, pen.aligned("right"), split) + 1.5
    return y


def measure_values(draft: Draft, facts: Sequence[LabelValue], room: float) -> tuple[Pen, float]:
    """The pen for the values, and how much of the room they take."""
    pen = draft.bold if draft.label is draft.muted and draft.style.has("bold values", 0.5) else draft.body
    return pen, min(room * 0.5, max((pen.width(fact.value) for fact in facts), default=0))


def draw_across(draft: Draft, facts: Sequence[LabelValue], *, grid: bool) -> None:
    """Labels above their values, across the page."""
    rows = -(-len(facts) // (4 if draft.style.tidy else 6))
    per_row = -(-len(facts) // max(rows, 1))
    for row in range(rows):
        _draw_cells(draft, facts[row * per_row : (row + 1) * per_row], draft.width / per_row, grid=grid)


def _draw_cells(draft: Draft, facts: Sequence[LabelValue], step: float, *, grid: bool) -> None:
    sheet, y, row = draft.sheet, draft.y, draft.body.leading + 6
    panel = not grid and draft.style.has("fact panel", 0.6)
    if panel:
        sheet.box(draft.left, y, draft.width, 2 * row + 2, fill=draft.pale_colour)
    label_pen = replace(draft.label, size=draft.body.size * 0.88)
    for index, fact in enumerate(facts):
        x = draft.left + index * step
        value_pen = draft.bold if fact.strong or not label_pen.bold else draft.body
        if grid:
            sheet.box(x, y, step, row, fill=draft.pale_colour, edge=HAIRLINE)
            sheet.box(x, y + row, step, row, edge=HAIRLINE)
            sheet.text(x + step / 2, y + 4, fact.label, label_pen.aligned("centre"), step - 10)
            sheet.text(x + step / 2, y + row + 3, fact.value, value_pen.aligned("centre"), step - 10)
        else:
            x += 10 * panel
            below = sheet.text(x, y + 7, draft.labelled(fact.label), label_pen, step - 16)
            sheet.text(x, below + 1, fact.value, value_pen, step - 16)
    draft.y += 2 * row
