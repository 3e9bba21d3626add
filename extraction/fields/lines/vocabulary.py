"""What the words in and around a table of lines mean, in every language under `words/`."""

import re
import tomllib
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache, lru_cache
from importlib.resources import files

from extraction.values.text import fold

_STOP_IN_ABBREVIATION = re.compile(r"(?<=\b[a-z])\.(?=[a-z]{1,2}\b)")
_LETTERS = re.compile(r"[^\W\d_]+")


class TableTerm(StrEnum):
    # In a column's heading.
    DESCRIPTION = auto()
    QUANTITY = auto()
    PRICE = auto()
    UNIT = auto()  # Makes an amount a price: "unit cost".
    AMOUNT = auto()
    SUM = auto()  # Makes a price an amount: "total price".
    NET = auto()
    GROSS = auto()
    TAX = auto()
    DISCOUNT = auto()
    OTHER = auto()  # Heads a column of codes or dates.
    # In the label of a row that is not a line.
    TOTAL = auto()
    CARRIED = auto()
    PAYMENT = auto()
    CHARGE = auto()
    FILLER = auto()


@dataclass(frozen=True, slots=True)
class _Spellings:
    whole: frozenset[str]
    starts: tuple[str, ...]
    ends: tuple[str, ...]

    def match(self, word: str) -> bool:
        return word in self.whole or word.startswith(self.starts) or word.endswith(self.ends)


def word_meanings(text: str) -> list[frozenset[TableTerm]]:
    """The terms that each word of the text may stand for. Unknown scraps such as "p" or "n" are left out."""
    words = _LETTERS.findall(_fold(text))
    return [terms for word in words if (terms := _terms(word)) or len(word) > 2]


@lru_cache(maxsize=4096)
def _terms(word: str) -> frozenset[TableTerm]:
    return frozenset(term for term, spellings in _load_vocabulary().items() if spellings.match(word))


@cache
def _load_vocabulary() -> dict[TableTerm, _Spellings]:
    paths = files(__package__).joinpath("words").iterdir()
    languages = [tomllib.loads(path.read_text("utf-8")) for path in paths if path.name.endswith(".toml")]
    vocabulary = {}
    for term in TableTerm:
        words = {_fold(word) for language in languages for word in language[term].split()}
        vocabulary[term] = _Spellings(
            frozenset(words),
            starts=tuple(word[:-1] for word in words if word.endswith("*")),
            ends=tuple(word[1:] for word in words if word.startswith("*")),
        )
    return vocabulary


def _fold(text: str) -> str:
    """Lower case without accents, which OCR drops, or the stops inside "H.T." and "Q.tà"."""
    return _STOP_IN_ABBREVIATION.sub("", fold(text))
