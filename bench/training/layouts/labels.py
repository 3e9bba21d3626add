"""Draws labels and their values in each of the manners that untidy styles have."""

from collections.abc import Sequence

from bench.training.layouts.draft import TrainingDraft
from reviews.demo.samples.blocks.labels import draw_rows, measure_values
from reviews.demo.samples.draft import LabelValue

MANNERS = ("spread", "tabbed", "flush", "spread", "inline", "inline right", "stacked", "colons")


def draw_any_rows(
    draft: TrainingDraft, facts: Sequence[LabelValue], left: float, right: float, y: float
) -> float:
    """Labels to the left of their values, or just above them; returns the y below."""
    sheet, manner, room = draft.sheet, draft.style.pick("fact rows", MANNERS), right - left
    if draft.style.tidy or manner == "spread":
        return draw_rows(draft, facts, left, right, y)
    value_pen, split = measure_values(draft, facts, room)
    for fact in facts:
        label, label_room = draft.labelled(fact.label), room - split - 10
        match manner:
            case "inline":
                y = sheet.text(left, y, draft.inline(fact), draft.body, room)
            case "inline right":
                y = sheet.text(right, y, draft.inline(fact), draft.body.aligned("right"), room)
            case "colons":
                sheet.text(left, y, fact.label, draft.label, label_room)
                y = sheet.text(right - split - 6, y, f": {fact.value}", value_pen, split + 6)
            case "stacked":
                y = sheet.text(left, y, label, draft.label, room)
                y = sheet.text(left, y, fact.value, value_pen, room) + 3
            case "flush":
                sheet.text(right - split - 10, y, label, draft.label.aligned("right"), label_room)
                y = sheet.text(right - split, y, fact.value, value_pen, split) + 1.5
            case "tabbed":
                sheet.text(left, y, label, draft.label, label_room)
                y = sheet.text(right - split, y, fact.value, value_pen, split) + 1.5
    return y
