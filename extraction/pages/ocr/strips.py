"""Cuts one line of text out of a picture, level, and maps places in it back onto the picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from extraction.boxes import Coordinate
from extraction.pages.ocr.engine import STRIP_HEIGHT, Floats, Pixels

_MARGIN = 0.15  # Of the line's height, added at each end: the detector clips signs and final stops.
_LONGEST = 4000  # Pixels.


@dataclass(frozen=True, slots=True)
class LineStrip:
    pixels: Pixels
    origin: Floats  # The top left corner in the picture,
    along: Floats  # and how far one pixel of the strip goes there, along the line and down.
    down: Floats

    def corners(self, left: float, top: float, right: float, bottom: float) -> list[Coordinate]:
        places = ((left, top), (right, top), (right, bottom), (left, bottom))
        points = (self.origin + x * self.along + y * self.down for x, y in places)
        return [(float(x), float(y)) for x, y in points]

    @property
    def scale(self) -> float:
        """Pixels of the picture to one of the strip's height."""
        return float(np.linalg.norm(self.down))


def oriented(line: Floats, turn: float) -> Floats:
    """The corners clockwise from the text's top left, for text that is level once turned by `turn`."""
    direction = np.array([np.cos(np.radians(turn)), np.sin(np.radians(turn))])
    edges = np.roll(line, -1, axis=0) - line
    lengths = np.maximum(np.linalg.norm(edges, axis=1), 1e-6)
    return np.roll(line, -int(np.argmax(edges @ direction / lengths)), axis=0)


def extent(line: Floats) -> tuple[float, float]:
    """Length and height of an oriented line."""
    return float(np.linalg.norm(line[1] - line[0])), float(np.linalg.norm(line[3] - line[0]))


def cut_strip(picture: Pixels, line: Floats) -> LineStrip:
    length, height = (max(side, 1.0) for side in extent(line))
    margin = (line[1] - line[0]) / length * height * _MARGIN
    span = line[1] - line[0] + 2 * margin
    width = int(np.clip(np.linalg.norm(span) / height * STRIP_HEIGHT, STRIP_HEIGHT / 2, _LONGEST))
    origin, along, down = line[0] - margin, span / width, (line[3] - line[0]) / STRIP_HEIGHT
    pixels = cv2.warpAffine(
        picture,
        np.column_stack([along, down, origin]),
        (width, STRIP_HEIGHT),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return LineStrip(pixels.astype(np.uint8), origin, along, down)
