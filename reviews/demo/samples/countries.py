"""Each country's currency, tax rates, addresses and identifiers, from data/countries.toml."""

from functools import cache
from pathlib import Path

import msgspec

DATA = Path(__file__).parent / "data"


class Country(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """In a pattern, # stands for a digit, % for a digit other than 0 and @ for a capital letter."""

    languages: dict[str, int]  # Each with its weight among generated suppliers.
    currency: str
    symbols: tuple[str, ...]
    tax_rates: tuple[str, ...]
    amount_formats: tuple[str, ...]
    date_formats: tuple[str, ...]
    street: str
    towns: tuple[str, ...]  # Postcode patterns, with the town's name in brackets.
    legal_forms: tuple[str, ...]
    phone: str
    tax_id: str
    tax_id_check: str  # The python-stdnum module that validates it.
    registration: tuple[str, ...]
    bban: str = ""
    account: tuple[str, ...] = ()
    symbol_first: bool = False
    letter_paper: bool = False
    round_to: str = ""


@cache
def countries() -> dict[str, Country]:
    return msgspec.toml.decode((DATA / "countries.toml").read_bytes(), type=dict[str, Country])


@cache
def locales() -> dict[str, int]:
    """Every supported locale, with its weight among generated suppliers."""
    return {
        f"{language}_{code}": weight
        for code, country in countries().items()
        for language, weight in country.languages.items()
    }


def country_of(locale: str) -> Country:
    if locale not in locales():
        raise ValueError(f"There are no samples for {locale!r}. Choose from {', '.join(sorted(locales()))}.")
    return countries()[locale.partition("_")[2]]
