"""Makes an example harder, as an unseen supplier is: unknown wording, or a name only in a logo.

The vocabulary covers the examples too well. Without this, training would learn that a label is always there.
"""

import codecs
from collections.abc import Callable
from dataclasses import replace
from random import Random

from bench.training.examples import LabelledDocument
from extraction.document import Page, Word
from extraction.fields.parties.names import name_key
from extraction.values.currencies import find_signs
from extraction.values.dates import possible_dates
from extraction.values.text import fold, squash

_UNKNOWN_WORDS = 0.12
_LOGO_ONLY = 0.1


def obscure(example: LabelledDocument, rng: Random) -> LabelledDocument:
    example = with_unknown_wording(example, _UNKNOWN_WORDS, rng.getrandbits(32))
    return _without_name(example) if _name_words(example) and rng.random() < _LOGO_ONLY else example


def with_unknown_wording(example: LabelledDocument, share: float, seed: int) -> LabelledDocument:
    """One seed scrambles the same words in every document, as one supplier's wording would be."""
    values = (value for values in example.answers.values() for value in values if value)
    in_answers = {squash(word) for value in values for word in value.split()}
    words = {squash(word.text) for page in example.pages for word in page.words} - in_answers
    unknown = {word for word in words if Random(f"{seed}/{word}").random() < share and _is_wording(word)}
    pages = _map_words(example.pages, lambda word: _scrambled(word) if squash(word.text) in unknown else word)
    return replace(example, pages=pages, obscured=True)


def _without_name(example: LabelledDocument) -> LabelledDocument:
    hidden = _name_words(example)
    pages = _map_words(example.pages, lambda word: None if squash(word.text) in hidden else word)
    answers = {**example.answers, "supplier_name": (None,)}
    return replace(example, pages=tuple(replace(page, codes=()) for page in pages), answers=answers)


def _name_words(example: LabelledDocument) -> set[str]:
    names = [name for name in example.answers.get("supplier_name", ()) if name]
    return {squash(word) for name in names for word in name.split()} | set(map(name_key, names))


def _is_wording(word: str) -> bool:
    """Month names and currencies are part of a value, so they stay."""
    is_value = possible_dates(f"1 {word} 2000") or any(find_signs(fold(word)))
    return len(word) > 2 and word.isalpha() and not is_value


def _scrambled(word: Word) -> Word:
    return replace(word, text=codecs.encode(word.text, "rot13"))


def _map_words(pages: tuple[Page, ...], change: Callable[[Word], Word | None]) -> tuple[Page, ...]:
    return tuple(replace(page, words=tuple(filter(None, map(change, page.words)))) for page in pages)
