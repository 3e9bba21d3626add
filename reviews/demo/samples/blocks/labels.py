"""Draws labels with their values: beside them, above them, or in a grid."""

from collections.abc import Sequence
from dataclasses import replace

from reviews.demo.samples.draft import HAIRLINE, Draft, LabelValue


def draw_rows(draft: Draft, facts: Sequence[LabelValue], left: float, right: float, y: float) -> float:
    """Labels to the left of their values, or just above them; returns the y below."""
    sheet, style, room = draft.sheet, draft.style, right - left
    manner = style.pick(
        "fact rows", ("spread", "tabbed", "flush", "spread", "inline", "inline right", "stacked", "colons")
    )
    if style.tidy:
        manner = "spread"
    value_pen = draft.bold if draft.label is draft.muted and style.has("bold values", 0.5) else draft.body
    split = min(room * 0.5, max((value_pen.width(fact.value) for fact in facts), default=0))
    for fact in facts:
        label, label_room = draft.labelled(fact.label), room - split - 10
        if manner == "inline":
            y = sheet.text(left, y, draft.inline(fact), draft.body, room)
        elif manner == "inline right":
            y = sheet.text(right, y, draft.inline(fact), draft.body.aligned("right"), room)
        elif manner == "colons":
            sheet.text(left, y, fact.label, draft.label, label_room)
            y = sheet.text(right - split - 6, y, f": {fact.value}", value_pen, split + 6)
        elif manner == "stacked":
            y = sheet.text(left, y, label, draft.label, room)
            y = sheet.text(left, y, fact.value, value_pen, room) + 3
        else:
            label_x, label_pen = (
                (right - split - 10, draft.label.aligned("right"))
                if manner == "flush"
                else (left, draft.label)
            )
            sheet.text(label_x, y, label, label_pen, label_room)
            x, pen = (right, value_pen.aligned("right")) if manner == "spread" else (right - split, value_pen)
            y = sheet.text(x, y, fact.value, pen, split) + 1.5
    return y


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
