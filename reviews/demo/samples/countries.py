"""Each country's currency, tax rates, addresses and identifiers, from data/countries.toml."""

from functools import cache
from pathlib import Path

import msgspec

_data_folders = [Path(__file__).parent / "data"]


class Country(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """In a pattern, # stands for a digit, % for a digit other than 0 and @ for a capital letter."""

    languages: tuple[str, ...]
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


def add_data_folder(folder: Path) -> None:
    """Support more locales, from a folder laid out like data/."""
    _data_folders.append(folder)
    countries.cache_clear()


def data_files(name: str) -> list[Path]:
    return [folder / name for folder in _data_folders if (folder / name).exists()]


@cache
def countries() -> dict[str, Country]:
    found: dict[str, Country] = {}
    for file in data_files("countries.toml"):
        found |= msgspec.toml.decode(file.read_bytes(), type=dict[str, Country])
    return found


def locales() -> list[str]:
    return [f"{language}_{code}" for code, country in countries().items() for language in country.languages]


def country_of(locale: str) -> Country:
    if locale not in locales():
        raise ValueError(f"There are no samples for {locale!r}. Choose from {', '.join(sorted(locales()))}.")
    return countries()[locale.partition("_")[2]]
