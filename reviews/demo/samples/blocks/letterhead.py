"""The top of the first page, where most suppliers name themselves."""

from dataclasses import dataclass

from reviews.demo.samples.blocks.logo import draw_logo, draw_logo_picture
from reviews.demo.samples.draft import HAIRLINE, Draft
from reviews.demo.samples.sheet import Align

BAND_HEIGHT = 96


@dataclass(frozen=True, slots=True)
class Corner:
    """The top corner that the letterhead leaves free for the title."""

    align: Align
    y: float
    on_band: bool = False


def draw_letterhead(draft: Draft) -> Corner | None:
    style, sheet = draft.style, draft.sheet
    if style.letterhead != "band" and style.has("top stripe", 0.3):
        sheet.box(0, 0, sheet.width, style.pick("stripe height", (6, 10, 14)), fill=style.colour)
    match style.letterhead:
        case "band":
            return _band(draft)
        case "centre":
            _centred(draft)
            return None
        case "footer" | "from_block":
            if style.tidy:
                draft.y = draw_logo(draft, draft.right, draft.y, "right", draft.width * 0.55)
            return Corner("left", draft.top)
        case "sender_line" if style.has_quirk("printed stationery", 0.4):
            draft.y += 60
            return None
        case _:
            return _to_one_side(draft)


def supplier_lines(draft: Draft) -> list[str]:
    """The address, and whichever details the footer does not carry."""
    lines = list(draft.bill.supplier.address)
    if draft.style.has_quirk("bare letterhead", 0.1):
        return lines
    if draft.style.footer != "columns":
        lines += draft.contact_details()[:2]
    in_head = draft.style.footer == "none" or draft.style.has("tax id in the letterhead", 0.2)
    if in_head and (tax_id := draft.tax_id()):
        lines.append(draft.inline(tax_id))
    return lines


def _to_one_side(draft: Draft) -> Corner:
    style, room = draft.style, draft.width * 0.54
    align: Align = "left" if style.letterhead == "left" else "right"
    if style.letterhead == "image":
        align = style.pick("picture side", ("left", "right"))
    x = draft.left if align == "left" else draft.right
    draft.y = (draw_logo_picture if style.letterhead == "image" else draw_logo)(
        draft, x, draft.y, align, room
    )
    draft.y = draft.sheet.lines(x, draft.y, [draft.bill.supplier.slogan], draft.small.aligned(align), room)
    if style.letterhead == "image" and style.has("name under the picture", 0.6):
        draft.y = draft.sheet.text(x, draft.y, draft.bill.supplier.name, draft.body.aligned(align), room)
    if style.letterhead != "sender_line":
        draft.y = draft.sheet.lines(x, draft.y, supplier_lines(draft), draft.muted.aligned(align), room)
    return Corner("right" if align == "left" else "left", draft.top)


def _centred(draft: Draft) -> None:
    middle, pen = draft.sheet.width / 2, draft.small.aligned("centre")
    y = draw_logo(draft, middle, draft.y, "centre", draft.width)
    lines, street = supplier_lines(draft), len(draft.bill.supplier.address)
    joined = (draft.bill.supplier.slogan, "  ·  ".join(lines[:street]), "  ·  ".join(lines[street:]))
    draft.y = draft.sheet.lines(middle, y, joined, pen, draft.width) + 10
    draft.sheet.rule(
        draft.left, draft.right, draft.y, draft.style.pick("rule", (HAIRLINE, draft.style.colour))
    )


def _band(draft: Draft) -> Corner:
    draft.sheet.box(0, 0, draft.sheet.width, BAND_HEIGHT, fill=draft.style.colour)
    draw_logo(draft, draft.left, 36, "left", draft.width * 0.56, reverse=True)
    draft.y = draft.sheet.lines(
        draft.left, BAND_HEIGHT + 20, supplier_lines(draft), draft.muted, draft.width / 2
    )
    return Corner("right", 34, on_band=True)
