"""Turning pages and comparing boxes. Pictures and boxes are turned here alone, so they always agree."""

import math
from collections.abc import Iterable

from PIL import Image

from extraction.document import Box

Point = tuple[float, float]


def turned_size(width: float, height: float, turn: float) -> tuple[float, float]:
    """The size of the sheet that just holds a page turned by `turn` degrees."""
    cos, sin = (abs(part) for part in _cos_sin(turn))
    return width * cos + height * sin, width * sin + height * cos


def turn_picture(picture: Image.Image, turn: float) -> Image.Image:
    return picture.rotate(turn, Image.Resampling.BICUBIC, expand=True, fillcolor="white")


def turned_box(points: Iterable[Point], width: float, height: float, turn: float) -> Box:
    """The box round some points of a `width` by `height` page, once that is turned anticlockwise."""
    cos, sin = _cos_sin(turn)
    wide, high = turned_size(width, height, turn)
    centred = [(x - width / 2, y - height / 2) for x, y in points]
    across = [(x * cos + y * sin) / wide + 0.5 for x, y in centred]
    down = [(y * cos - x * sin) / high + 0.5 for x, y in centred]
    return page_box(min(across), min(down), max(across), max(down))


def page_box(left: float, top: float, right: float, bottom: float) -> Box:
    """Kept on the page, and rounded, since every word's box is stored."""
    return Box(*(round(min(1.0, max(0.0, float(edge))), 5) for edge in (left, top, right, bottom)))


def corners(box: Box) -> list[Point]:
    return [(box.left, box.top), (box.right, box.top), (box.right, box.bottom), (box.left, box.bottom)]


def area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


def shared_area(one: Box, other: Box) -> float:
    across = min(one.right, other.right) - max(one.left, other.left)
    down = min(one.bottom, other.bottom) - max(one.top, other.top)
    return across * down if across > 0 and down > 0 else 0.0


def _cos_sin(turn: float) -> tuple[float, float]:
    angle = math.radians(turn)
    return round(math.cos(angle), 12), round(math.sin(angle), 12)
