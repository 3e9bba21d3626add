"""A supplier's logo: a geometric mark beside its name, as type or as a picture."""

from dataclasses import replace

from PIL import Image, ImageDraw, ImageFont

from reviews.core.fonts import FALLBACK, font_file
from reviews.demo.samples.draft import WHITE, Draft
from reviews.demo.samples.sheet import Align, tint

MARK = 28
PIXELS_PER_POINT = 3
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


def draw_logo(draft: Draft, x: float, y: float, align: Align, room: float, *, reverse: bool = False) -> float:
    """Draw the mark and the name from x, and return the y below them."""
    style, name = draft.style, _brand(draft)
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


def draw_logo_picture(draft: Draft, x: float, y: float, align: Align, room: float) -> float:
    """As draw_logo, but the name is in pixels and absent from the text layer."""
    name = draft.bill.supplier.name
    path = font_file(FALLBACK, bold=True)
    font = ImageFont.truetype(path, 18 * PIXELS_PER_POINT, layout_engine=ImageFont.Layout.BASIC)
    picture = Image.new("RGB", (int(font.getlength(name)) + 40, 32 * PIXELS_PER_POINT), WHITE)
    paper, ink = draft.style.pick("logo colours", ((WHITE, draft.style.colour), (draft.style.colour, WHITE)))
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle((0, 0, *picture.size), 12, fill=paper)
    pen.text((20, picture.height / 2), name, fill=ink, font=font, anchor="lm")
    width = min(room, picture.width / PIXELS_PER_POINT)
    height = width * picture.height / picture.width
    draft.sheet.image(picture, x - width if align == "right" else x, y, width, height)
    return y + height + 8


def _brand(draft: Draft) -> str:
    """The name's first two words, for some suppliers whose footer gives it in full."""
    name, style = draft.bill.supplier.name, draft.style
    words = name.split()
    if (
        draft.named_in_footer
        and len(words) > 2
        and len(words[1]) > 3
        and style.has_quirk("brand in the logo", 0.3)
    ):
        draft.short_name = " ".join(words[:2])
    return draft.short_name or name


def _draw_mark(draft: Draft, mark: str, x: float, y: float, colours: tuple[str, str]) -> None:
    if mark in POLYGONS:
        for corners, colour in zip(POLYGONS[mark], colours, strict=True):
            draft.sheet.polygon([(x + across * MARK, y + down * MARK) for across, down in corners], colour)
        return
    for shape, colour in zip(ROUNDED[mark], colours, strict=True):
        left, top, width, height, radius = (part * MARK for part in shape)
        draft.sheet.box(x + left, y + top, width, height, fill=colour, radius=radius)
