"""Finds the phrases of vocabularies/ in a sentence. en.toml explains each concept.

Commas separate the phrases. `(a|b c|)` is a choice, and `{name}` the file's part of that name. `debit*` and
`*debit*` match parts of words, and `#` any number. `..` skips a few words, and `...` many. Case, accents and
punctuation do not count. A phrase hides the shorter ones inside it, so "do not pay" is no negation.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from extraction.values.text import fold

ANY_LANGUAGE = "any"
WORD = re.compile(r"[^\W\d_]+|\d(?:[\d.,/-]*\d)?|\[ ?[xX]? ?\]|\( ?[xX]? ?\)|[%☐☑☒□■○●◯✓✔✗✘❑]|[*•]{3,}")
_SIGNS = {
    **dict.fromkeys(("[]", "()", *"☐□○◯❑"), "emptybox"),
    **dict.fromkeys(("[x]", "(x)", *"☑☒✓✔✗✘"), "tickedbox"),
    "%": "percent",
}
_SLOT = re.compile(r"\(([^)]*)\)|(\.{2,3})|([\w*#]+)")
_PHRASE_WORD = re.compile(r"[\w*#]+")
_GAPS = {"..": 4, "...": 30}

Slot = int | tuple[tuple[str, ...], ...]  # The longest gap, or choices of words.


class PhraseMatch(NamedTuple):
    concept: str
    language: str
    words: tuple[int, ...]  # Positions in the sentence, without those that a gap skips.


class _PhrasePattern(NamedTuple):
    concept: str
    language: str
    slots: tuple[Slot, ...]
    endings: frozenset[str]  # The words that it may end with, by which most sentences are ruled out at once.


class _PaymentVocabulary(NamedTuple):
    by_first_word: dict[str, list[_PhrasePattern]]
    beginnings: frozenset[str]  # Such as "debit*".
    stems: tuple[str, ...]  # Such as "*debit*".


def find_phrases(words: Sequence[str]) -> list[PhraseMatch]:
    """Every phrase of every language in the folded words, even where they overlap."""
    spellings = [_spellings(word) for word in words]
    present = frozenset().union(*spellings)
    return [
        PhraseMatch(phrase.concept, phrase.language, found)
        for start, word in enumerate(words)
        for phrase in _phrases_starting_with(word)
        if not present.isdisjoint(phrase.endings)
        and (found := max(_match_slots(phrase.slots, spellings, start), key=len, default=None))
    ]


def _match_slots(
    slots: Sequence[Slot], words: Sequence[frozenset[str]], at: int
) -> Iterator[tuple[int, ...]]:
    if not slots:
        yield ()
    elif isinstance(slots[0], int):
        for resumed in range(at, min(at + slots[0] + 1, len(words))):
            yield from _match_slots(slots[1:], words, resumed)
    else:
        for choice in slots[0]:
            end = at + len(choice)
            if end > len(words) or (choice and choice[0] not in words[at]):
                continue
            if all(map(frozenset.__contains__, words[at:end], choice)):
                yield from ((*range(at, end), *rest) for rest in _match_slots(slots[1:], words, end))


@lru_cache(maxsize=20_000)
def _phrases_starting_with(word: str) -> tuple[_PhrasePattern, ...]:
    index = _load_vocabulary().by_first_word
    return tuple(
        dict.fromkeys(phrase for spelling in sorted(_spellings(word)) for phrase in index.get(spelling, ()))
    )


@lru_cache(maxsize=20_000)
def _spellings(word: str) -> frozenset[str]:
    """The ways in which a phrase may write this word."""
    if word[0].isdigit():
        return frozenset("#")
    if word[0] in "*•" or word.startswith("xxx"):
        return frozenset({"masked"})
    vocabulary = _load_vocabulary()
    beginnings = vocabulary.beginnings.intersection(
        f"{word[:end]}*" for end in range(3, min(len(word), 30) + 1)
    )
    stems = (stem for stem in vocabulary.stems if stem[1:-1] in word)
    return frozenset({_SIGNS.get(word.replace(" ", ""), word), *beginnings, *stems})


@cache
def _load_vocabulary() -> _PaymentVocabulary:
    index: dict[str, list[_PhrasePattern]] = defaultdict(list)
    wildcards: set[str] = set()
    for path in sorted(Path(__file__).with_name("vocabularies").glob("*.toml")):
        concepts = tomllib.loads(path.read_text(encoding="utf-8"))
        parts = {name: f"({choices})" for name, choices in concepts.pop("parts", {}).items()}
        for concept, listed in concepts.items():
            text = fold(listed.format_map(parts))
            wildcards.update(re.findall(r"\*?\w+\*", text))
            for written in text.split(","):
                slots = tuple(_parse_slot(*slot) for slot in _SLOT.findall(written))
                phrase = _PhrasePattern(concept, path.stem, slots, _outer_words(slots[::-1], -1))
                for word in _outer_words(slots, 0):
                    index[word].append(phrase)
    stems = tuple(word for word in wildcards if word.startswith("*"))
    return _PaymentVocabulary(dict(index), frozenset(wildcards.difference(stems)), stems)


@cache
def _parse_slot(choices: str, gap: str, word: str) -> Slot:
    if gap:
        return _GAPS[gap]
    return tuple(tuple(_PHRASE_WORD.findall(choice)) for choice in (choices or word).split("|"))


def _outer_words(slots: Sequence[Slot], side: int) -> frozenset[str]:
    """The first words of the first slot, or its last, and of the next slot too if it may be empty."""
    choices = slots[0] if slots and not isinstance(slots[0], int) else ()
    words = frozenset(choice[side] for choice in choices if choice)
    return words | _outer_words(slots[1:], side) if () in choices else words
