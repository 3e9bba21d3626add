"""Draws the totals in a column under the items."""

from collections.abc import Sequence
from dataclasses import replace

from reviews.demo.samples.blocks.sums import list_sums
from reviews.demo.samples.blocks.table import PAD
from reviews.demo.samples.draft import HAIRLINE, WHITE, Draft, LabelValue


def draw_totals(draft: Draft) -> None:
    sums = list_sums(draft)
    draft.make_room(column_height(draft, sums))
    draw_column(draft, sums)
    draft.y += draft.gap


def column_height(draft: Draft, sums: Sequence[LabelValue]) -> float:
    return len(sums) * (draft.body.leading + 6) + 24


def draw_column(draft: Draft, sums: Sequence[LabelValue]) -> None:
    sheet, look, colour = draft.sheet, draft.style.totals, draft.style.colour
    left = draft.left if look == "wide" else draft.right - draft.width * 0.46
    width, emphasis = draft.right - left, not draft.style.has_quirk("flat totals", 0.25)
    last_strong = next((fact for fact in reversed(sums) if fact.strong), None)
    for fact in sums:
        pen = draft.bold if fact.strong and emphasis else draft.body
        padding = 2.5 if draft.style.tidy else draft.style.pick("sum air", (2.5, 0.5, 1.5))
        if fact is last_strong and emphasis:
            pen, padding = replace(pen, size=pen.size + 1.5, colour=WHITE if look == "banner" else colour), 6
            draft.y += 0 if look == "boxed" else 4
            if look in ("banner", "boxed"):
                fill = colour if look == "banner" else draft.pale_colour
                sheet.box(left, draft.y, width, pen.leading + 2 * padding, fill=fill)
            else:
                sheet.rule(left, draft.right, draft.y, colour, 1)
        if look == "boxed":
            sheet.box(left, draft.y, width, pen.leading + 2 * padding, edge=HAIRLINE)
        value_room = max(pen.width(fact.value), 70)
        label, room = draft.labelled(fact.label), width - value_room - 3 * PAD
        if draft.style.has_quirk("flush sum labels", 0.4):
            sheet.text(left + PAD + room, draft.y + padding, label, pen.aligned("right"), room)
        else:
            if draft.style.has_quirk("dot leaders", 0.06):
                label += " " + "." * int((room - pen.width(label)) / pen.width(".") - 2)
            sheet.text(left + PAD, draft.y + padding, label, pen, room)
        draft.y = sheet.text(draft.right - PAD, draft.y + padding, fact.value, pen.aligned("right")) + padding
