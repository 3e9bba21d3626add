"""Random styles and number formats, including the untidy ones that only training needs."""

from random import Random
from typing import get_args

from reviews.demo.samples.countries import country_of
from reviews.demo.samples.style import (
    COLOURS,
    FONT_SIZES,
    CurrencyMark,
    Footer,
    HeaderLayout,
    Letterhead,
    Style,
    TableLook,
    TotalsLook,
)

# How often each locale is chosen. The order is part of what a seed generates.
LOCALE_WEIGHTS = {
    "en_GB": 14,
    "en_US": 14,
    "en_IE": 4,
    "en_AU": 3,
    "en_CA": 3,
    "en_IN": 4,
    "de_DE": 17,
    "en_DE": 3,
    "de_AT": 3,
    "de_CH": 3,
    "fr_CH": 1,
    "it_CH": 1,
    "fr_FR": 13,
    "nl_BE": 2,
    "fr_BE": 2,
    "nl_NL": 8,
    "en_NL": 2,
    "es_ES": 8,
    "it_IT": 7,
    "pt_PT": 6,
    "pl_PL": 3,
    "cs_CZ": 2,
    "sv_SE": 2,
    "en_SE": 1,
    "da_DK": 2,
    "nb_NO": 2,
    "fi_FI": 2,
}
WINDOW_ENVELOPE_COUNTRIES = ("DE", "AT", "CH")
NUMBER_SHAPES = (
    "{prefix}-{count:04}",
    "{prefix}-{count:06}",
    "{prefix}{count:05}",
    "{prefix}-{day:%Y}-{count:04}",
    "{prefix}{day:%Y}{count:04}",
    "{prefix}/{day:%Y}/{count:05}",
    "{prefix}/{day:%Y/%m}/{count:04}",
    "{prefix}{day:%y%m}-{count:04}",
    "{prefix} {day:%Y}/{count}",
    "{prefix}.{day:%y}.{count:04}",
    "{day:%Y}-{count:03}",
    "{day:%Y}/{count:04}",
    "{day:%Y}{count:04}",
    "{day:%Y%m%d}-{count}",
    "{day:%y}-{count:05}",
    "{count}/{day:%Y}",
    "{count}/{day:%m/%Y}",
    "{count}",
    "{count}",
    "{count:07}",
    "9###{count:06}",
    "%##{count:05}",
    "%##-%######-{count:05}",
    "@#@@##@#-{count:04}",
    "@@{day:%y}-{count}",
    "@{count:06}",
)
ORDER_SHAPES = ("PO-%###", "PO%#####", "45000#####", "%####", "P0####", "@@-%###-##", "PO/%#/####", "%##-@@@")
CUSTOMER_SHAPES = ("1####", "%#####", "C-%###", "@@@###", "%### #### ##", "K%####", "000%######")
SALES_SHAPES = ("SO-%####", "S0####", "%#######", "@@%#####", "%##-#######")


def random_style(seed: int, locale: str | None = None) -> Style:
    rng = Random(f"style/{seed}")
    locale = locale or rng.choices(list(LOCALE_WEIGHTS), list(LOCALE_WEIGHTS.values()))[0]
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
        layout=rng.choices(get_args(HeaderLayout), (6, 5, 2.5, 2, 1.5, 1.5, 3, 2))[0],
        letterhead=letterhead,
        table=rng.choice(get_args(TableLook)),
        totals=rng.choices(get_args(TotalsLook), (7, 2, 3, 2, 2, 1.5, 2.5))[0],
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
