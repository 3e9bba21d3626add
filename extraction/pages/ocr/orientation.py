"""Finds the rotation that makes a scanned page upright and level."""

import cv2
import numpy as np

from extraction.pages.ocr.characters import read_characters
from extraction.pages.ocr.engine import STRIP_HEIGHT, Floats, Pixels
from extraction.pages.ocr.strips import cut_strip, extent, oriented

_SAMPLE_LINES = 5
_SAMPLE_WIDTH = 7 * STRIP_HEIGHT
_NEGLIGIBLE_SKEW = 0.2  # Degrees.
_MOST_EDGES = 100_000
_ROWS = 200  # Pixels: more than a line is high.
_SKEW_SEARCH = np.arange(-15, 16) / 10


def find_turn(picture: Pixels, lines: list[Floats]) -> float:
    """Degrees anticlockwise, from 0 to 360."""
    long_lines = [line for line in lines if max(extent(line)) > 2.5 * min(extent(line))]
    if not long_lines:
        return 0.0
    turn = _refine_angle(picture, long_lines, _text_angle(long_lines))
    longest = sorted((oriented(line, turn) for line in long_lines), key=lambda line: -extent(line)[0])
    samples = [cut_strip(picture, line).pixels[:, :_SAMPLE_WIDTH] for line in longest[:_SAMPLE_LINES]]
    if _legibility([sample[::-1, ::-1] for sample in samples]) > _legibility(samples):
        turn += 180
    square = round(turn / 90) * 90
    return round((square if abs(turn - square) < _NEGLIGIBLE_SKEW else turn) % 360, 1) + 0.0


def _text_angle(lines: list[Floats]) -> float:
    """The angle that the greatest length of text runs at, give or take a half turn."""
    sides = np.array(
        [max(line[1] - line[0], line[3] - line[0], key=lambda side: side @ side) for line in lines]
    )
    angles = np.degrees(np.arctan2(sides[:, 1], sides[:, 0]))
    lengths = np.linalg.norm(sides, axis=1)
    apart = (angles[np.newaxis] - angles[:, np.newaxis] + 90) % 180 - 90
    support = (np.abs(apart) < 3) * lengths
    best = int(support.sum(axis=1).argmax())
    return float((angles[best] + np.average(apart[best], weights=support[best]) + 90) % 180 - 90)


def _refine_angle(picture: Pixels, lines: list[Floats], rough: float) -> float:
    """The nearby angle at which the edges of each line's letters pile up in the fewest rows.

    Lines are counted apart, or a slant that happens to line up two columns would win.
    """
    owner = np.zeros(picture.shape, np.uint16)
    for number, line in enumerate(lines, start=1):
        cv2.fillConvexPoly(owner, line.astype(np.int32), (number,))
    levels = picture.astype(np.int16)
    contrast = np.abs(levels[2:, 2:] - levels[:-2, :-2]) * (owner[1:-1, 1:-1] > 0)
    edges = np.argwhere(contrast > contrast.max(initial=0) / 4) + 1
    if not edges.size:
        return rough
    edges = edges[:: len(edges) // _MOST_EDGES + 1]
    owners = owner[edges[:, 0], edges[:, 1]].astype(int) - 1
    centres = np.array([line.mean(axis=0)[::-1] for line in lines])
    dither = np.random.default_rng(0).random(edges.shape)  # Whole pixels would favour a square angle.
    down, across = (edges - centres[owners] + dither).T

    def sharpness(angle: float) -> float:
        rows = down * np.cos(np.radians(angle)) - across * np.sin(np.radians(angle))
        piles = np.clip(rows + _ROWS / 2, 0, _ROWS - 1).astype(int) + owners * _ROWS
        return float(np.square(np.bincount(piles)).sum())

    return float(max(round(rough, 1) + _SKEW_SEARCH, key=sharpness))


def _legibility(samples: list[Pixels]) -> float:
    return sum(character.score**4 for sample in samples for character in read_characters(sample))
