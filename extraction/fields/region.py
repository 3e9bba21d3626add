"""Where a document comes from: its language and the countries that its addresses point to."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from extraction.fields.layout import Cell, Layout
from extraction.fields.parties import Parties
from extraction.values.identifiers import find_vat_numbers

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_CURRENCIES: dict[str, str] = {country: row[2] for country, row in _DATA["countries"].items()}
_BY_PREFIX: dict[str, str] = {row[0]: country for country, row in _DATA["countries"].items() if row[0]}
_BY_DOMAIN: dict[str, str] = {row[1]: country for country, row in _DATA["countries"].items() if row[1]}
_US_STATES = frozenset(_DATA["us_states"].upper().split())
_STATE_AND_ZIP = re.compile(
    r"\b([A-Z][A-Za-z]+)[.,]? ?[0-9]{5}(?:-[0-9]{4})?(?![0-9])(?! [A-Z][a-zäöü]{2,}$)"
)
_NATIONAL = re.compile(
    "|".join(f"(?P<{country}>{pattern})" for country, pattern in _DATA["patterns"].items())
)
_PREFIX = re.compile(r"\+ ?([0-9]{2,3})")
_DOMAIN = re.compile(r"(?:@|www\.|://)[\w.-]+\.([a-z]{2})\b(?![.\w])")
_LETTER_SHAPE = 8.5 / 11


@dataclass(frozen=True, slots=True)
class Region:
    language: str
    countries: dict[str, float]  # Each one's share of the signs; the customer's address counts for little.
    letter_paper: bool
    charges_gst: bool  # As Australia, Canada, India and others do, and the United States does not.
    charges_vat: bool

    def share_paying_in(self, currency: str) -> float:
        return sum(
            (share for country, share in self.countries.items() if _CURRENCIES[country] == currency), 0.0
        )

    @property
    def writes_english(self) -> bool:
        return not self.countries.keys().isdisjoint(_DATA["english_speaking"].split())

    @property
    def currencies(self) -> set[str]:
        return {_CURRENCIES[country] for country in self.countries}

    @property
    def language_currency(self) -> str | None:
        currency: str | None = _DATA["languages"].get(self.language)
        return currency


def find_region(layout: Layout, parties: Parties) -> Region:
    signs: dict[str, float] = {}
    for cell in filter(layout.is_on_an_end_page, layout.cells):
        for country in dict.fromkeys(_countries(cell)):
            signs[country] = signs.get(country, 0) + (0.4 if parties.is_customers(cell) else 1.0)
    page = layout.first_page
    return Region(
        _language(layout),
        {country: weight / sum(signs.values()) for country, weight in signs.items()},
        letter_paper=page is not None and abs(page.width / page.height - _LETTER_SHAPE) < 0.01,
        charges_gst=any("gst" in cell.folded for cell in layout.mentioning("tax", "tax_id")),
        charges_vat=any("vat" in cell.folded for cell in layout.mentioning("tax", "tax_id")),
    )


def _language(layout: Layout) -> str:
    votes: Counter[str] = Counter()
    for cell in layout.cells:
        for mention in cell.mentions:
            if mention.end - mention.start > 3:
                votes.update(sorted(mention.languages - {"any"}))
    return votes.most_common(1)[0][0] if votes else "en"


def _countries(cell: Cell) -> Iterator[str]:
    yield from sorted(cell.concepts & _CURRENCIES.keys())
    if domain := _DOMAIN.search(cell.folded):
        yield from filter(None, [_BY_DOMAIN.get(domain[1])])
    yield from (match.lastgroup for match in _NATIONAL.finditer(cell.text) if match.lastgroup)
    if not cell.has_digit:
        return
    if any(state.upper() in _US_STATES for state in _STATE_AND_ZIP.findall(cell.text)):
        yield "US"
    for digits in _PREFIX.findall(cell.text):
        yield from filter(None, [_BY_PREFIX.get(digits) or _BY_PREFIX.get(digits[:2])])
    yield from {found.value[:2] for found in find_vat_numbers(cell.text)} & _CURRENCIES.keys()
