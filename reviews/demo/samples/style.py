"""How a supplier's documents look: a few named choices, and a seed for the many small ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from random import Random
from typing import Literal, TypeVar

T = TypeVar("T")

# The choices that no showcase style makes are drawn by bench/training/layouts.
Letterhead = Literal["left", "right", "centre", "band", "from_block", "sender_line", "footer", "image"]
HeaderLayout = Literal["beside", "corner", "strip", "grid", "sentence", "letter", "stacked", "pairs"]
TableLook = Literal["ruled", "band", "tinted", "striped", "boxed", "plain"]
TotalsLook = Literal["column", "banner", "boxed", "wide", "across", "matrix", "lines"]
Footer = Literal["none", "line", "columns"]
CurrencyMark = Literal["symbol", "code", "heading", "none"]

COLOURS = "#1d4e89 #0f766e #9a3412 #4338ca #166534 #1f2937 #9f1239 #0e7490 #6b21a8 #92600e #14365c".split()
FONT_SIZES = {
    "Helvetica": 9,
    "Roboto": 9,
    "Source Sans": 9.5,
    "Source Serif": 9.3,
    "Times": 10,
    "Vera": 8.2,
    "Courier": 8.2,
}
SHOWCASE: tuple[tuple[Letterhead, HeaderLayout, TableLook, TotalsLook, Footer], ...] = (
    ("left", "beside", "band", "column", "line"),
    ("band", "corner", "ruled", "banner", "line"),
    ("from_block", "strip", "ruled", "column", "line"),
    ("centre", "beside", "plain", "column", "line"),
    ("left", "corner", "striped", "banner", "columns"),
    ("sender_line", "sentence", "tinted", "column", "columns"),
    ("right", "strip", "ruled", "banner", "line"),
    ("left", "grid", "boxed", "boxed", "none"),
    ("band", "corner", "tinted", "column", "columns"),
    ("right", "corner", "band", "banner", "none"),
    ("sender_line", "beside", "striped", "column", "columns"),
    ("from_block", "strip", "plain", "banner", "none"),
)


@dataclass(frozen=True, slots=True)
class Style:
    locale: str = "en_GB"
    layout: HeaderLayout = "beside"  # Where the number and the dates stand.
    letterhead: Letterhead = "left"
    table: TableLook = "ruled"
    totals: TotalsLook = "column"
    footer: Footer = "none"
    font: str = "Source Sans"
    size: float = 9.5
    colour: str = "#1f2937"
    date_format: str = "long"  # A CLDR pattern, the name of one of the locale's own, or "ordinal".
    amount_format: str = ""  # How 1234.56 is written, such as "1.234,56"; empty for the country's usual way.
    currency_mark: CurrencyMark = "symbol"
    wording: int = 0  # Seeds the choice of words; 0 takes the plainest.
    variant: int = 0  # Seeds every smaller choice; 0 takes the plainest.
    tidy: bool = True  # Keeps out whatever is ugly or awkward to read.

    @property
    def language(self) -> str:
        return self.locale.partition("_")[0]

    @property
    def country(self) -> str:
        return self.locale.partition("_")[2]

    @property
    def name(self) -> str:
        return f"{self.locale}-{self.layout}-{self.letterhead}-{self.table}-{self.totals}-{self.variant}"

    def pick(self, choice: str, options: Sequence[T]) -> T:
        return options[int(seeded_fraction(self.variant, choice) * len(options))]

    def has(self, feature: str, share: float) -> bool:
        """Whether this style is among the given share of all styles that have the feature."""
        return seeded_fraction(self.variant, feature) > 1 - share

    def has_quirk(self, quirk: str, share: float) -> bool:
        return not self.tidy and self.has(quirk, share)


def seeded_fraction(seed: int, choice: str) -> float:
    """A number in [0, 1) for each named choice, so that adding a choice disturbs no other."""
    if seed == 0:
        return 0.0
    return int.from_bytes(blake2b(f"{seed}/{choice}".encode(), digest_size=4).digest()) / 2**32


def showcase_style(seed: int, locale: str = "en_GB") -> Style:
    """Neighbouring seeds differ in both arrangement and colour. Dates are never ambiguous."""
    letterhead, layout, table, totals, footer = SHOWCASE[seed % len(SHOWCASE)]
    font = "Source Serif" if letterhead == "centre" else ("Source Sans", "Roboto")[seed % 5 % 2]
    style = Style(locale, layout, letterhead, table, totals, footer, font, FONT_SIZES[font])
    variant = Random(f"showcase/{seed}").randrange(1, 2**31)
    return replace(style, colour=COLOURS[seed % len(COLOURS)], variant=variant)
