"""The words that suppliers print, from data/wording/: alternatives divided by bars, the plainest first."""

import tomllib
from dataclasses import dataclass
from functools import cache

from reviews.demo.samples.countries import data_files
from reviews.demo.samples.style import seeded_fraction


@cache
def vocabulary(locale: str) -> dict[str, tuple[str, ...]]:
    """A language's words, where a country's own table replaces the common ones."""
    language, _, country = locale.partition("_")
    [file] = data_files(f"wording/{language}.toml")
    tables = tomllib.loads(file.read_text(encoding="utf-8"))
    return {
        key: tuple(" ".join(phrase.split()) for phrase in phrases.split("|"))
        for key, phrases in (tables["common"] | tables.get(country, {})).items()
    }


@dataclass(frozen=True, slots=True)
class PhraseBook:
    locale: str
    seed: int

    def __call__(self, key: str, **values: object) -> str:
        return self._phrase(key).format(tax=self._phrase("tax"), **values)

    def label(self, key: str) -> str:
        """Exporters often give each label in English too."""
        if self.locale.startswith("en") or seeded_fraction(self.seed, "bilingual") < 0.95:
            return self(key)
        return f"{self(key)} / {PhraseBook('en_GB', 0)(key)}"

    def _phrase(self, key: str) -> str:
        phrases = vocabulary(self.locale)[key]
        # The power favours the usual phrases, which come first, without starving the rare ones.
        return phrases[int(seeded_fraction(self.seed, key) ** 1.4 * len(phrases))]
