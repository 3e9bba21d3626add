"""Draws the letterheads that leave the supplier's name out of the text layer."""

from PIL import Image, ImageDraw, ImageFont

from reviews.core.fonts import FALLBACK, font_file
from reviews.demo.samples.blocks.letterhead import TitleCorner, draw_at_side, draw_letterhead
from reviews.demo.samples.draft import WHITE, Draft
from reviews.demo.samples.sheet import Align

PIXELS_PER_POINT = 3


def draw_any_letterhead(draft: Draft) -> TitleCorner | None:
    style = draft.style
    if style.letterhead == "image":
        return draw_at_side(draft, style.pick("picture side", ("left", "right")), _draw_logo_picture)
    if style.letterhead == "sender_line" and style.has_quirk("printed stationery", 0.4):
        draft.y += 60
        return None
    return draw_letterhead(draft)


def _draw_logo_picture(draft: Draft, x: float, y: float, align: Align, room: float) -> float:
    """Draw the name in pixels from x, and return the y below it."""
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
