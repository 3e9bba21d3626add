"""Finds payment QR codes on a page."""

import zxingcpp
from PIL import Image, ImageChops, ImageFilter

from extraction.document import PaymentCode
from extraction.pages.geometry import turned_box
from extraction.pages.payloads import parse_payload
from extraction.pages.pdf_file import PdfFile

_QR_ONLY = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
_BLOCK = 6  # Points. Five blocks each way must look like a code, which any of 13 mm or more does.
_HALF_INKED = [255 * (50 <= level <= 195) for level in range(256)]
_BUSY = [255 * (level >= 28) for level in range(256)]
_DECODING_SIDE = 2500  # Pixels.


def codes_in_picture(picture: Image.Image, turn: float) -> tuple[PaymentCode, ...]:
    codes = []
    for symbol in zxingcpp.read_barcodes(picture, formats=_QR_ONLY):
        at = symbol.position
        points = [
            (point.x, point.y) for point in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
        ]
        if code := parse_payload(bytes(symbol.bytes), turned_box(points, *picture.size, turn)):
            codes.append(code)
    return tuple(codes)


def codes_on_drawn_page(
    file: PdfFile, number: int, glance: Image.Image, turn: float
) -> tuple[PaymentCode, ...]:
    """Draws the page large enough to decode only if the small `glance` shows something like a code."""
    if not _has_chequered_square(glance):
        return ()
    return codes_in_picture(file.draw(number, _DECODING_SIDE / max(file.size(number)), grey=True), turn)


def _has_chequered_square(glance: Image.Image) -> bool:
    """A code is half ink and full of edges throughout. Text has too little ink, and a fill has no edges."""
    half_inked = glance.reduce(_BLOCK).point(_HALF_INKED)
    if not _has_square(half_inked):
        return False
    edges = ImageChops.difference(glance, ImageChops.offset(glance, 2, 2))
    return _has_square(ImageChops.darker(half_inked, edges.reduce(_BLOCK).point(_BUSY)))


def _has_square(blocks: Image.Image) -> bool:
    return (
        blocks.filter(ImageFilter.BoxBlur(2)).point(lambda level: 255 * (level > 230)).getbbox() is not None
    )
