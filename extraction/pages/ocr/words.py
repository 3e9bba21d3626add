"""Reads a line's image as words: the model gives the characters, and the ink gives the gaps."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

import cv2
import numpy as np
from numpy.typing import NDArray

from extraction.pages.ocr.characters import OcrCharacter, fix_lookalikes, read_characters
from extraction.pages.ocr.engine import STRIP_HEIGHT, Pixels

Mask = NDArray[np.bool_]

_CAPITAL_HEIGHT = 0.73  # Of the type size, as are the gaps.
_CERTAIN_GAP = 0.75
_LIKELY_GAP = 0.22
_FAINT_SPACE = 0.03  # The model's probability of a space that, with a likely gap, is enough.
_NARROW = "1iIljrt.,:;'’()[]|!/-"  # A typewriter leaves wide gaps round these.
_RULE = 0.9  # The share of a row or column that a ruled line inks.


@dataclass(frozen=True, slots=True)
class StripWord:
    """In pixels of the strip."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    score: float


def read_words(strip: Pixels) -> list[StripWord]:
    characters = read_characters(strip)
    if not characters:
        return []
    ink = _ink_mask(strip)
    top, baseline = _top_and_baseline(ink)
    size = float(np.clip((baseline - top) / _CAPITAL_HEIGHT, 0.5 * STRIP_HEIGHT, 1.1 * STRIP_HEIGHT))
    inked = ink[top : baseline + 2].sum(axis=0) > 0
    gaps = [_widest_gap(inked, last.centre, character.centre) for last, character in pairwise(characters)]
    starts = list(_word_starts(characters, [(end - start) / size for start, end in gaps]))
    edges = [0, *(sum(gaps[start - 1]) // 2 for start in starts), len(inked)]
    words = []
    for (start, end), room in zip(pairwise([0, *starts, len(characters)]), pairwise(edges), strict=True):
        word = fix_lookalikes(characters[start:end])
        text = "".join(part.text for part in word)
        words.append(
            StripWord(text, *_word_edges(inked, word, room, size), baseline, size, _word_score(word))
        )
    return words


def _ink_mask(strip: Pixels) -> Mask:
    light = cv2.threshold(strip, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1].astype(bool)
    on_light_paper = light[[0, 1, -2, -1]].mean() + light.mean() > 1
    ink = ~light if on_light_paper else light
    if strip.shape[1] > 1.5 * STRIP_HEIGHT:
        ink[ink.mean(axis=1) > _RULE] = False
    ink[:, ink.mean(axis=0) > _RULE] = False
    return ink


def _top_and_baseline(ink: Mask) -> tuple[int, int]:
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


def _word_starts(characters: list[OcrCharacter], gaps: list[float]) -> Iterator[int]:
    usual = median(gaps) if gaps else 0.0
    text = "".join(character.text[0] for character in characters)
    start = 0
    for place, gap in enumerate(gaps, start=1):
        pair, space = text[place - 1 : place + 1], characters[place].space_before
        if space == 1:
            parts = not _is_typed_decimal(text, place, gaps, characters)
        elif gap > _CERTAIN_GAP + usual or _follows_label(text, place, characters):
            parts = True
        elif gap < _LIKELY_GAP or "_" in pair or place - start < 2:
            parts = False
        elif all(sign.isdigit() or sign in ".,'" for sign in pair):
            parts = False  # A figure split in two is a wrong figure.
        else:
            parts = space > _FAINT_SPACE or (gap > 2 * usual + 0.1 and not set(pair) & set(_NARROW))
        if parts:
            start = place
            yield place


def _follows_label(text: str, place: int, characters: list[OcrCharacter]) -> bool:
    """On a form, the edge of a box may fill the gap between a printed label and the number typed after it."""
    if place < 4 or not (text[place - 4 : place].isalpha() and text[place].isdigit()):
        return False
    pitch = (characters[place - 1].centre - characters[place - 4].centre) / 3
    return characters[place].centre - characters[place - 1].centre > 1.45 * pitch


def _is_typed_decimal(text: str, place: int, gaps: list[float], characters: list[OcrCharacter]) -> bool:
    """A typewriter's stop has as much room after it as before, and the model takes that for a space."""
    whole, mark, cents = text[max(place - 2, 0)], text[place - 1], text[place : place + 2]
    if not (whole.isdigit() and mark in ".," and len(cents) == 2 and cents.isdigit()):
        return False
    runs_on = text[place + 2 : place + 3].isdigit() and characters[place + 2].space_before < 1
    return not runs_on and gaps[place - 2] > 0.12 and gaps[place - 1] < gaps[place - 2] + 0.35


def _word_edges(
    inked: Mask, word: list[OcrCharacter], room: tuple[int, int], size: float
) -> tuple[float, float]:
    reach = int(0.7 * size)
    start, end = max(room[0], word[0].centre - reach), min(room[1], word[-1].centre + reach)
    marks = start + np.flatnonzero(inked[start:end])
    bearing = 0.04 * size
    return (marks[0] - bearing, marks[-1] + 1 + bearing) if marks.size else (start, max(end, start + 1))


def _word_score(word: list[OcrCharacter]) -> float:
    """Halfway between the mean and the worst: one doubtful digit makes a doubtful amount."""
    scores = [character.score for character in word]
    return (fmean(scores) + min(scores)) / 2
