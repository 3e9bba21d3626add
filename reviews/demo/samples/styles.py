"""Seeded styles: any at all for training, and handsome ones for the demo."""

from dataclasses import replace
from random import Random
from typing import get_args

from reviews.demo.samples.countries import country_of, locales
from reviews.demo.samples.style import CurrencyMark, Footer, Layout, Letterhead, Style, Table, Totals

COLOURS = (
    "#1d4e89",
    "#0f766e",
    "#9a3412",
    "#4338ca",
    "#166534",
    "#1f2937",
    "#9f1239",
    "#0e7490",
    "#6b21a8",
    "#92600e",
    "#14365c",
)
FONT_SIZES = {
    "Helvetica": 9,
    "Roboto": 9,
    "Source Sans": 9.5,
    "Source Serif": 9.3,
    "Times": 10,
    "Vera": 8.2,
    "Courier": 8.2,
}
WINDOW_ENVELOPE_COUNTRIES = ("DE", "AT", "CH")
SHOWCASE: tuple[tuple[Letterhead, Layout, Table, Totals, Footer], ...] = (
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


def random_style(seed: int, locale: str | None = None) -> Style:
    rng = Random(f"style/{seed}")
    locale = locale or rng.choices(list(locales()), list(locales().values()))[0]
    country = country_of(locale)
    windowed = locale.endswith(WINDOW_ENVELOPE_COUNTRIES)
    letterhead = rng.choices(get_args(Letterhead), (6, 4, 2, 1.5, 4, 12 if windowed else 1, 1.5, 1))[0]
    footer = rng.choices(get_args(Footer), (3, 4, 12 if windowed else 2))[0]
    if footer == "none" and letterhead in ("footer", "sender_line", "image"):
        footer = "line"
    accented = locale.startswith(("pl", "cs"))
    font = rng.choices(list(FONT_SIZES), (0, 1, 1, 1, 0, 0, 0) if accented else (8, 3, 3, 1, 2, 2, 1))[0]
    return Style(
        locale=locale,
        layout=rng.choices(get_args(Layout), (6, 5, 2.5, 2, 1.5, 1.5, 3, 2))[0],
        letterhead=letterhead,
        table=rng.choice(get_args(Table)),
        totals=rng.choices(get_args(Totals), (7, 2, 3, 2, 2, 1.5, 2.5))[0],
        footer=footer,
        font=font,
        size=round(FONT_SIZES[font] * rng.uniform(0.85, 1.1), 1),
        colour="#000000" if rng.random() < 0.4 else rng.choice(COLOURS),
        date_format=rng.choice(country.date_formats),
        amount_format=rng.choice(country.amount_formats),
        currency_mark=rng.choices(get_args(CurrencyMark), (12, 4, 3, 1))[0],
        wording=rng.randrange(1, 2**31),
        variant=rng.randrange(1, 2**31),
        tidy=rng.random() < 0.12,
    )


def showcase_style(seed: int, locale: str = "en_GB") -> Style:
    """Neighbouring seeds differ in both arrangement and colour. Dates are never ambiguous."""
    letterhead, layout, table, totals, footer = SHOWCASE[seed % len(SHOWCASE)]
    font = "Source Serif" if letterhead == "centre" else ("Source Sans", "Roboto")[seed % 5 % 2]
    style = Style(locale, layout, letterhead, table, totals, footer, font, FONT_SIZES[font])
    variant = Random(f"showcase/{seed}").randrange(1, 2**31)
    return replace(style, colour=COLOURS[seed % len(COLOURS)], variant=variant)
