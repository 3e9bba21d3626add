"""Decodes the recognition model's output into characters, each with its position and look-alikes."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from extraction.pages.ocr.engine import Floats, Pixels, alphabet, recognise

_LOOKALIKES = ("0Oo", "1lI", "5S", "8B")
_INITIALS = re.compile(r"[A-Z]\.0\.[#:]?")  # P.O., which the model reads with a zero.
_PLAUSIBLE = 0.02  # A lookalike that the model gave less than this is never preferred.


@dataclass(frozen=True, slots=True)
class OcrCharacter:
    text: str
    centre: int  # Pixels along the strip.
    score: float
    space_before: float  # A probability; 1 where the model read a space.
    lookalikes: tuple[str, ...] = ()  # Those that the model also thought possible, likeliest first.


def read_characters(strip: Pixels) -> list[OcrCharacter]:
    steps = recognise(strip)
    best = steps.argmax(axis=1)
    step_width = strip.shape[1] / len(steps)
    characters: list[OcrCharacter] = []
    last_end = 0
    for start, end in pairwise([*np.flatnonzero(np.diff(best, prepend=-1)), len(best)]):
        text = _usual_form(alphabet()[best[start]])
        if not text.strip():
            continue
        own = steps[start + steps[start:end, best[start]].argmax()]
        read_space = _index(" ") in best[last_end:start]
        space = 1.0 if read_space else float(steps[last_end:start, _index(" ")].max(initial=0))
        centre = int((start + end) / 2 * step_width)
        characters.append(OcrCharacter(text, centre, float(own[best[start]]), space, _lookalikes(text, own)))
        last_end = end
    return characters


def fix_lookalikes(word: list[OcrCharacter]) -> list[OcrCharacter]:
    """Prefers `290` to `29O` and `April` to `Apri1` where the model hesitated. The score keeps the doubt."""
    if _INITIALS.fullmatch("".join(part.text for part in word)):
        return [replace(part, text=part.text.replace("0", "O")) for part in word]
    plain = [part.text for part in word if part.text.isalnum() and not part.lookalikes]
    if len(plain) >= 2 and all(map(str.isdigit, plain)):
        # A first letter may be a prefix.
        return [word[0], *(_prefer_characters(part, "01") for part in word[1:])]
    if len(plain) >= 2 and all(map(str.isalpha, plain)):
        letters = "OISB" if all(map(str.isupper, plain)) else "ol"
        # A digit at the end of capitals is more likely a code than a misreading.
        inner = len(word) - (letters == "OISB")
        return [
            _prefer_characters(part, letters) if part.text.isdigit() and 0 < place < inner else part
            for place, part in enumerate(word)
        ]
    return word


def _prefer_characters(character: OcrCharacter, wanted: str) -> OcrCharacter:
    options = (character.text, *character.lookalikes)
    return replace(character, text=next((text for text in options if text in wanted), character.text))


def _lookalikes(text: str, probabilities: Floats) -> tuple[str, ...]:
    family = next((family for family in _LOOKALIKES if text in family), "")
    ranked = sorted(
        ((probabilities[_index(other)], other) for other in family if other != text), reverse=True
    )
    return tuple(other for probability, other in ranked if probability >= _PLAUSIBLE)


@cache
def _index(text: str) -> int:
    return alphabet().index(text)


@cache
def _usual_form(text: str) -> str:
    """The model also reads Chinese, and now and then picks that script's wide form of a Latin sign."""
    return unicodedata.normalize("NFKC", text) if "\uff01" <= text <= "\uffe6" else text
