"""Invents document numbers, and tax numbers and IBANs with valid check digits."""

import re
from collections.abc import Callable
from datetime import date
from importlib import import_module
from random import Random
from string import ascii_uppercase, digits

from stdnum import iban

from reviews.demo.samples.countries import countries

ALPHABETS = {"#": digits, "%": digits[1:], "@": ascii_uppercase}
PLACEHOLDER = re.compile(r"\{[^}]*\}|[#%@]")


def fill(pattern: str, rng: Random) -> str:
    """Replace # with a digit, % with one other than 0 and @ with a letter; braces are left alone."""
    return PLACEHOLDER.sub(lambda hit: rng.choice(ALPHABETS.get(hit[0], [hit[0]])), pattern)


def document_number(shape: str, prefix: str, day: date, count: int) -> str:
    return shape.format(prefix=prefix, day=day, count=count)


def earlier_number(number: str, steps: int) -> str:
    """The number with its last run of digits counted back."""
    return re.sub(r"\d+(?=\D*$)", lambda hit: str(abs(int(hit[0]) - steps)).zfill(len(hit[0])), number)


def invent_tax_id(country: str, rng: Random) -> str:
    facts = countries()[country]
    is_valid = import_module(f"stdnum.{facts.tax_id_check}").is_valid
    return _first_valid(lambda: fill(facts.tax_id, rng), is_valid)


def invent_iban(country: str, rng: Random) -> str:
    """Empty for a country without IBANs."""

    def candidate() -> str:
        bban = fill(pattern, rng)
        return f"{country}{iban.calc_check_digits(f'{country}00{bban}')}{bban}"

    pattern = countries()[country].bban
    return _first_valid(candidate, iban.is_valid) if pattern else ""


def _first_valid(candidate: Callable[[], str], is_valid: Callable[[str], bool]) -> str:
    """Guesses until the library agrees, so no country's check digit rule is needed here."""
    while not is_valid(value := candidate()):
        pass
    return value
