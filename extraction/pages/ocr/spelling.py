"""Reads a strip as words. The model says which characters; the ink says where words part and end."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import fmean

import cv2
import numpy as np
from numpy.typing import NDArray

from extraction.pages.ocr.engine import STRIP_HEIGHT, Pixels, alphabet, recognise

Mask = NDArray[np.bool_]

_CAPITAL_HEIGHT = 0.73  # Of the type size, as are the gaps.
_CERTAIN_GAP = 0.75
_LIKELY_GAP = 0.25
_FAINT_SPACE = 0.03  # The model's probability of a space that, with a likely gap, is enough.
_RULE = 0.9  # The share of a row or column that a ruled line inks.


@dataclass(frozen=True, slots=True)
class Character:
    text: str
    centre: int
    score: float
    space_before: float  # A probability.


@dataclass(frozen=True, slots=True)
class StripWord:
    """In pixels of the strip."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    score: float


def read_characters(strip: Pixels) -> list[Character]:
    steps = recognise(strip)
    best = steps.argmax(axis=1)
    step_width = strip.shape[1] / len(steps)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    characters: list[Character] = []
    last_end = 0
    for start, end in pairwise([*starts, len(best)]):
        text = _usual_form(alphabet()[best[start]])
        if text.strip():
            score = float(steps[start:end, best[start]].max())
            space = (
                1.0
                if (best[last_end:start] == len(alphabet()) - 1).any()
                else float(steps[last_end:start, -1].max(initial=0))
            )
            characters.append(Character(text, int((start + end) / 2 * step_width), score, space))
            last_end = end
    return characters


def read_words(strip: Pixels) -> list[StripWord]:
    characters = read_characters(strip)
    if not characters:
        return []
    ink = _ink(strip)
    top, baseline = _body(ink)
    size = float(np.clip((baseline - top) / _CAPITAL_HEIGHT, 0.5 * STRIP_HEIGHT, 1.1 * STRIP_HEIGHT))
    inked = ink[top : baseline + 2].any(axis=0)
    groups, edges = [[characters[0]]], [0]
    for last, character in pairwise(characters):
        start, end = _widest_gap(inked, last.centre, character.centre)
        if _parts_words(last, character, (end - start) / size):
            groups.append([])
            edges.append((start + end) // 2)
        groups[-1].append(character)
    return [
        StripWord(
            "".join(part.text for part in group),
            *_ends(inked, group, room, size),
            baseline,
            size,
            _score(group),
        )
        for group, room in zip(groups, pairwise([*edges, len(inked)]), strict=True)
    ]


@cache
def _usual_form(text: str) -> str:
    """The model also reads Chinese, and now and then picks that script's wide form of a Latin sign."""
    return unicodedata.normalize("NFKC", text) if "\uff01" <= text <= "\uffe6" else text


def _ink(strip: Pixels) -> Mask:
    _, split = cv2.threshold(strip, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    ink: Mask = split != (split[[0, 1, -2, -1]].mean() + split.mean() > 1)  # Light on dark is text too.
    if strip.shape[1] > 1.5 * STRIP_HEIGHT:
        ink[ink.mean(axis=1) > _RULE] = False
    ink[:, ink.mean(axis=0) > _RULE] = False
    return ink


def _body(ink: Mask) -> tuple[int, int]:
    """The rows of the tallest letters' top and of the baseline, without scraps of the lines next to it."""
    density = ink.mean(axis=1)
    third = STRIP_HEIGHT // 3
    middle = third + int(density[third:-third].argmax())
    usual = np.median(density[third:-third])
    above = np.flatnonzero(density[:middle] <= 0.06 * usual)
    top = int(above[-1]) + 1 if above.size else 0
    below = np.flatnonzero(density[middle:] <= 0.06 * usual)
    end = middle + int(below[0]) if below.size else STRIP_HEIGHT
    solid = np.flatnonzero(density[:end] >= 0.5 * usual)
    return top, int(solid[-1]) + 1 if solid.size else end


def _widest_gap(inked: Mask, start: int, end: int) -> tuple[int, int]:
    marks = np.concatenate([[start], start + np.flatnonzero(inked[start:end]), [end]])
    widest = int(np.diff(marks).argmax())
    return int(marks[widest]), int(marks[widest + 1])


def _parts_words(last: Character, character: Character, gap: float) -> bool:
    if character.space_before == 1 or gap > _CERTAIN_GAP:
        return True
    # Typewriters leave wide gaps round a 1 or a stop, and a figure split in two is a wrong figure.
    within_figure = all(part.text.isdigit() or part.text in ".,'" for part in (last, character))
    return not within_figure and gap > _LIKELY_GAP and character.space_before > _FAINT_SPACE


def _ends(inked: Mask, group: list[Character], room: tuple[int, int], size: float) -> tuple[float, float]:
    reach = int(0.7 * size)
    start, end = max(room[0], group[0].centre - reach), min(room[1], group[-1].centre + reach)
    marks = start + np.flatnonzero(inked[start:end])
    bearing = 0.04 * size
    return (marks[0] - bearing, marks[-1] + 1 + bearing) if marks.size else (start, max(end, start + 1))


def _score(group: list[Character]) -> float:
    """Halfway between the mean and the worst: one doubtful digit makes a doubtful amount."""
    scores = [character.score for character in group]
    return (fmean(scores) + min(scores)) / 2
