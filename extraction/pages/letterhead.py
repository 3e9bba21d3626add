"""Reads a letterhead or footer that is a picture on an otherwise ordinary text page.

This is a separate step because OCR costs many times what a text page does, and loads its models. Call
`read_letterhead` only when the text alone leaves the supplier in doubt. OCR is skipped when the
top and bottom of the page show no lettering beyond the known words.
"""

from collections.abc import Iterator

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from extraction.boxes import page_box
from extraction.document import Box, Page
from extraction.limits import Limits
from extraction.pages.files import open_file
from extraction.pages.geometry import turn_picture

_BANDS = ((0.0, 0.3), (0.8, 1.0))  # Head and foot, as fractions of the page's height.
_PREVIEW_SIDE = 1200
_BLOCK = 8
_EDGE = [255 * (level > 40) for level in range(256)]
_LETTERED = [255 * (level > 6) for level in range(256)]
_LEAST_BLOCKS = 8
_MARGIN = 0.025


def read_letterhead(data: bytes, page: Page, *, limits: Limits, password: str | None = None) -> Page:
    """The page with the words in the pictures at its head and foot added, each with an `ocr_score`."""
    if any(word.ocr_score is not None for word in page.words):
        return page
    with open_file(data, limits, password) as file:
        preview = file.draw(page.number, _PREVIEW_SIDE / max(page.width, page.height), grey=True)
        regions = list(_lettered_regions(turn_picture(preview, page.turn), page))
        if not regions:
            return page
        from extraction.pages.ocr.scan import read_regions  # noqa: PLC0415 - loads the OCR libraries.

        return read_regions(file, page, regions)


def _lettered_regions(preview: Image.Image, page: Page) -> Iterator[Box]:
    blocks = _unexplained_detail(preview, page).reduce(_BLOCK).point(_LETTERED)
    # Letters come in rows, which the corners of a table do not.
    blocks = ImageChops.darker(
        blocks, blocks.filter(ImageFilter.BoxBlur((2, 0))).point(lambda level: 255 * (level > 140))
    )
    width, height = blocks.size
    for start, end in _BANDS:
        offset = round(start * height)
        band = blocks.crop((0, offset, width, round(end * height)))
        if band.histogram()[255] >= _LEAST_BLOCKS and (found := band.getbbox()):
            left, top, right, bottom = found
            yield page_box(
                left / width - 2 * _MARGIN,
                (offset + top) / height - _MARGIN,
                right / width + 2 * _MARGIN,
                (offset + bottom) / height + _MARGIN,
            )


def _unexplained_detail(preview: Image.Image, page: Page) -> Image.Image:
    """Pixels outside the known words that differ both from the left and from above, as no ruled line does."""
    across = ImageChops.difference(preview, ImageChops.offset(preview, 2, 0))
    down = ImageChops.difference(preview, ImageChops.offset(preview, 0, 2))
    detail = ImageChops.darker(across, down).point(_EDGE)
    width, height = detail.size
    eraser = ImageDraw.Draw(detail)
    for box in [item.box for item in (*page.words, *page.asides)] + [code.box for code in page.codes]:
        eraser.rectangle(
            (box.left * width - 3, box.top * height - 3, box.right * width + 3, box.bottom * height + 3), 0
        )
    return detail
