"""Draws the letterhead and the logo, which is a geometric mark beside the supplier's name."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from reviews.demo.samples.draft import HAIRLINE, WHITE, Draft
from reviews.demo.samples.sheet import Align, tint

DrawLogo = Callable[[Draft, float, float, Align, float], float]

BAND_HEIGHT = 96
MARK = 28
# Each mark is a dark and a light shape in a unit square.
POLYGONS = {
    "peaks": (((0, 0.95), (0.38, 0.08), (0.76, 0.95)), ((0.4, 0.95), (0.7, 0.36), (1, 0.95))),
    "fold": (((0, 0), (1, 0), (0, 1)), ((1, 0.16), (1, 1), (0.16, 1))),
    "gem": (((0.5, 0), (0.5, 1), (0, 0.5)), ((0.5, 0), (1, 0.5), (0.5, 1))),
    "chevrons": (
        ((0, 0.08), (0.3, 0.08), (0.6, 0.5), (0.3, 0.92), (0, 0.92), (0.3, 0.5)),
        ((0.42, 0.08), (0.7, 0.08), (1, 0.5), (0.7, 0.92), (0.42, 0.92), (0.72, 0.5)),
    ),
    "cube": (
        ((0.05, 0.25), (0.5, 0.5), (0.95, 0.25), (0.95, 0.75), (0.5, 1), (0.05, 0.75)),
        ((0.5, 0), (0.95, 0.25), (0.5, 0.5), (0.05, 0.25)),
    ),
}
# The same, as left, top, width, height and corner radius.
ROUNDED = {
    "moons": ((0, 0.14, 0.72, 0.72, 0.36), (0.46, 0.23, 0.54, 0.54, 0.27)),
    "tiles": ((0, 0, 0.68, 0.68, 0.14), (0.36, 0.36, 0.64, 0.64, 0.14)),
    "ring": ((0, 0, 1, 1, 0.5), (0.42, 0.18, 0.4, 0.4, 0.2)),
    "columns": ((0.08, 0, 0.38, 1, 0.19), (0.54, 0.36, 0.38, 0.64, 0.19)),
}


@dataclass(frozen=True, slots=True)
class TitleCorner:
    """The top corner that the letterhead leaves free for the title."""

    align: Align
    y: float
    on_band: bool = False


def draw_top_stripe(draft: Draft) -> None:
    style, sheet = draft.style, draft.sheet
    if style.letterhead != "band" and style.has("top stripe", 0.3):
        sheet.box(0, 0, sheet.width, style.pick("stripe height", (6, 10, 14)), fill=style.colour)


def draw_letterhead(draft: Draft) -> TitleCorner | None:
    style = draft.style
    match style.letterhead:
        case "band":
            return _draw_on_band(draft)
        case "centre":
            _draw_centred(draft)
            return None
        case "footer" | "from_block":
            if style.tidy:
                draft.y = draw_logo(draft, draft.right, draft.y, "right", draft.width * 0.55)
            return TitleCorner("left", draft.top)
        case _:
            return draw_at_side(draft, "left" if style.letterhead == "left" else "right", draw_logo)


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


def draw_at_side(draft: Draft, align: Align, logo: DrawLogo) -> TitleCorner:
    style, room = draft.style, draft.width * 0.54
    x = draft.left if align == "left" else draft.right
    draft.y = logo(draft, x, draft.y, align, room)
    draft.y = draft.sheet.lines(x, draft.y, [draft.bill.supplier.slogan], draft.small.aligned(align), room)
    if style.letterhead == "image" and style.has("name under the picture", 0.6):
        draft.y = draft.sheet.text(x, draft.y, draft.bill.supplier.name, draft.body.aligned(align), room)
    if style.letterhead != "sender_line":
        draft.y = draft.sheet.lines(x, draft.y, supplier_lines(draft), draft.muted.aligned(align), room)
    return TitleCorner("right" if align == "left" else "left", draft.top)


def _draw_centred(draft: Draft) -> None:
    middle, pen = draft.sheet.width / 2, draft.small.aligned("centre")
    y = draw_logo(draft, middle, draft.y, "centre", draft.width)
    lines, street = supplier_lines(draft), len(draft.bill.supplier.address)
    joined = (draft.bill.supplier.slogan, "  ·  ".join(lines[:street]), "  ·  ".join(lines[street:]))
    draft.y = draft.sheet.lines(middle, y, joined, pen, draft.width) + 10
    draft.sheet.rule(
        draft.left, draft.right, draft.y, draft.style.pick("rule", (HAIRLINE, draft.style.colour))
    )


def _draw_on_band(draft: Draft) -> TitleCorner:
    draft.sheet.box(0, 0, draft.sheet.width, BAND_HEIGHT, fill=draft.style.colour)
    draw_logo(draft, draft.left, 36, "left", draft.width * 0.56, reverse=True)
    draft.y = draft.sheet.lines(
        draft.left, BAND_HEIGHT + 20, supplier_lines(draft), draft.muted, draft.width / 2
    )
    return TitleCorner("right", 34, on_band=True)


def draw_logo(draft: Draft, x: float, y: float, align: Align, room: float, *, reverse: bool = False) -> float:
    """Draw the mark and the name from x, and return the y below them."""
    style, name = draft.style, draft.name_in_logo()
    mark = style.pick("mark", ("", *POLYGONS, *ROUNDED))
    if style.has_quirk("no mark", 0.5):
        mark = ""
    size = style.pick("name size", (16, 15, 17) if style.tidy else (16, 10, 11, 13, 19, 23))
    pen = replace(draft.accent, size=size, colour=WHITE if reverse else style.colour)
    if style.has("capital name", 0.2):
        name, pen = name.upper(), replace(pen, size=size * 0.85, spacing=0.6)
    indent = MARK + 9 if mark else 0
    pen = pen.fitted(name, room - indent)
    left = x - {"left": 0, "centre": 0.5, "right": 1}[align] * (indent + pen.width(name))
    if mark:
        _draw_mark(draft, mark, left, y, (pen.colour, tint(style.colour, 0.45)))
    draft.sheet.text(left + indent, y + MARK / 2 - pen.size * 0.66, name, pen)
    return y + MARK + (8 if mark else 0)


def _draw_mark(draft: Draft, mark: str, x: float, y: float, colours: tuple[str, str]) -> None:
    if mark in POLYGONS:
        for corners, colour in zip(POLYGONS[mark], colours, strict=True):
            draft.sheet.polygon([(x + across * MARK, y + down * MARK) for across, down in corners], colour)
        return
    for shape, colour in zip(ROUNDED[mark], colours, strict=True):
        left, top, width, height, radius = (part * MARK for part in shape)
        draft.sheet.box(x + left, y + top, width, height, fill=colour, radius=radius)
