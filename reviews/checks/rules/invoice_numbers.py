"""Compare two invoice numbers for respellings and typing mistakes."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from rapidfuzz.distance import Levenshtein

from reviews.core.text import fold, identifier_key

_LOOK_ALIKES = str.maketrans("OILSBZ", "011582")
_O_FOR_ZERO = re.compile(r"O+(?=[0-9])|(?<=[0-9])O+")
_MIN_DIGITS = 3  # Fewer digits than this can agree by chance.


class Resemblance(Enum):
    SAME = auto()  # Apart from case and spaces.
    RESPELT = auto()  # Punctuation, zeros, look-alike letters, or something added at either end.
    RELETTERED = auto()  # The same digits with other letters, as in JAN-26 and FEB-26.
    TRANSPOSED = auto()
    MISKEYED = auto()  # One digit is changed, added or dropped.
    OTHER_SERIES = auto()  # The numbers follow different patterns.
    UNRELATED = auto()


@dataclass(frozen=True, slots=True)
class _NumberParts:
    letters: str
    groups: tuple[str, ...]  # Runs of digits, without leading zeros.
    digits: str  # All digits, as written.

    @classmethod
    def parse(cls, text: str) -> "_NumberParts":
        runs = re.findall(r"[0-9]+", text)
        return cls(re.sub(r"[\W\d_]", "", text), tuple(run.lstrip("0") or "0" for run in runs), "".join(runs))


def resemblance(one: str, other: str) -> Resemblance:
    one, other = fold(one).upper(), fold(other).upper()
    if one.replace(" ", "") == other.replace(" ", ""):
        return Resemblance.SAME
    if identifier_key(one).translate(_LOOK_ALIKES) == identifier_key(other).translate(_LOOK_ALIKES):
        return Resemblance.RESPELT
    plain = _NumberParts.parse(one), _NumberParts.parse(other)
    for a, b in (plain, (_NumberParts.parse(_with_zeros(one)), _NumberParts.parse(_with_zeros(other)))):
        if _have_same_digits(a, b):
            is_added = a.letters in b.letters or b.letters in a.letters
            return Resemblance.RESPELT if is_added else Resemblance.RELETTERED
    return _typing_mistake(*plain)


def offset(one: str, other: str) -> int | None:
    """How far `other` is ahead of `one` in their series; None if they differ in more than a counter."""
    ours, theirs = (re.findall(r"[0-9]+|[^\W\d_]+", fold(number)) for number in (one, other))
    differing = [(a, b) for a, b in zip(ours, theirs, strict=False) if a != b]
    if len(ours) != len(theirs) or len(differing) != 1 or not all(map(str.isdecimal, differing[0])):
        return None
    return int(differing[0][1]) - int(differing[0][0])


def _with_zeros(number: str) -> str:
    return _O_FOR_ZERO.sub(lambda match: "0" * len(match[0]), number)


def _have_same_digits(a: _NumberParts, b: _NumberParts) -> bool:
    if not (a.groups and b.groups):
        return False
    if a.groups == b.groups or a.digits.lstrip("0") == b.digits.lstrip("0"):
        return True
    short, long = sorted((a, b), key=lambda parts: len(parts.groups))
    ends = (long.groups[: len(short.groups)], long.groups[-len(short.groups) :])
    return len(short.digits) >= _MIN_DIGITS and short.groups in ends


def _typing_mistake(a: _NumberParts, b: _NumberParts) -> Resemblance:
    if min(len(a.digits), len(b.digits)) >= _MIN_DIGITS:
        if _is_transposed(a.digits, b.digits):
            return Resemblance.TRANSPOSED
        if Levenshtein.distance(a.digits, b.digits) == 1:
            return Resemblance.MISKEYED
    is_one_shape = (bool(a.letters), len(a.groups)) == (bool(b.letters), len(b.groups))
    return Resemblance.UNRELATED if is_one_shape else Resemblance.OTHER_SERIES


def _is_transposed(one: str, other: str) -> bool:
    swaps = (one[:at] + one[at + 1] + one[at] + one[at + 2 :] for at in range(len(one) - 1))
    return other in swaps
