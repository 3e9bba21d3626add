"""Draws a page for a person to look at."""

import io
import sys
from dataclasses import replace

from extraction.errors import DocumentError
from extraction.limits import Limits
from extraction.pages.files import open_file
from extraction.pages.geometry import turn_picture, turned_size

_WIDTH = 1600
_GREATEST_HEIGHT = 8000


def render_page(
    data: bytes, number: int, *, turn: float = 0.0, limits: Limits, password: str | None = None
) -> bytes:
    """Page `number` as WebP. With the page's own `turn`, its boxes are fractions of this image."""
    # One page costs the same however many there are, so a file that is too long to read can still be shown.
    with open_file(data, replace(limits, pages=sys.maxsize), password) as file:
        if not 1 <= number <= file.page_count:
            raise DocumentError(f"The file has no page {number}.")
        width, height = turned_size(*file.size(number), turn)
        picture = file.draw(number, min(_WIDTH / width, _GREATEST_HEIGHT / height))
    encoded = io.BytesIO()
    turn_picture(picture, turn).save(encoded, "WEBP", quality=85, method=1)
    return encoded.getvalue()
