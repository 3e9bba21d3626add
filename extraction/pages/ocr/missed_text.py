"""Finds text that the detection model misses, such as lone digits and lines on an empty page."""

from statistics import median

import cv2
import numpy as np

from extraction.pages.ocr.engine import Floats, Pixels
from extraction.pages.ocr.strips import extent

_USUAL_LINE_HEIGHT = 40  # Pixels.
_LETTER_HEIGHTS = (0.3, 1.3)  # Of the page's usual line.
_TALLEST_LINE = 1.8  # A taller one may be a stamp or a watermark that has swallowed ordinary text.
_CONTRAST = 30
_PADDING = 0.35  # Of the letters' height: about what the model leaves round a line.
_MOST_RUNS = 30


def find_missed_text(picture: Pixels, lines: list[Floats]) -> list[Floats]:
    """Runs of letter-sized marks outside `lines`, on a page that is about level. Many are not text."""
    usual = round(median(min(extent(line)) for line in lines)) if lines else _USUAL_LINE_HEIGHT
    usual = max(usual, 8)
    ink = cv2.adaptiveThreshold(picture, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 51, _CONTRAST)
    taken = np.zeros_like(picture)
    for line in lines:
        if min(extent(line)) < _TALLEST_LINE * usual:
            cv2.fillConvexPoly(taken, line.astype(np.int32), (1,))
    letters = np.zeros_like(picture)
    lowest, highest = (share * usual for share in _LETTER_HEIGHTS)
    for left, top, width, height in _marks(ink):
        place = np.s_[top : top + height, left : left + width]
        if lowest <= height <= highest and height / 6 < width < 4 * height and not taken[place].any():
            letters[place] = 1
    joined = cv2.morphologyEx(letters, cv2.MORPH_CLOSE, np.ones((1, usual // 2 * 2 + 1), np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    runs = sorted((_upright(cv2.minAreaRect(outline)) for outline in outlines), key=lambda run: -run[1][0])
    return [_padded(run) for run in runs if run[1][1] <= highest][:_MOST_RUNS]


def _marks(mask: cv2.typing.MatLike) -> list[list[int]]:
    """Left, top, width and height of each connected mark."""
    boxes: list[list[int]] = cv2.connectedComponentsWithStats(mask)[2][1:, :4].tolist()
    return boxes


def _upright(rectangle: cv2.typing.RotatedRect) -> cv2.typing.RotatedRect:
    """The same rectangle, described by the angle nearest to level, so that its width comes first."""
    centre, (width, height), angle = rectangle
    quarters = round(angle / 90)
    return centre, (height, width) if quarters % 2 else (width, height), angle - 90 * quarters


def _padded(run: cv2.typing.RotatedRect) -> Floats:
    centre, (width, height), angle = run
    pad = 2 * _PADDING * height
    return cv2.boxPoints((centre, (width + pad, height + pad), angle)).astype(np.float32)
