"""Finds and validates IBANs, VAT numbers and structured payment references."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple

from stdnum import iban, iso11649
from stdnum.util import get_cc_module

_IBAN = re.compile(r"(?:(?<![A-Z0-9])|(?<=IBAN))[A-Z]{2} ?[0-9]{2}(?:[ .-]?[A-Z0-9]){10,34}")
_IBAN_LENGTHS = range(15, 35)

# What follows each country's prefix in a VAT number.
_VAT_FORMATS = {
    "AT": r"U\d{8}", "BE": r"[01]?\d{9}", "BG": r"\d{9,10}", "CH": r"E\d{9}", "CY": r"\d{8}[A-Z]",
    "CZ": r"\d{8,10}", "DE": r"\d{9}", "DK": r"\d{8}", "EE": r"\d{9}", "EL": r"\d{9}",
    "ES": r"[A-Z0-9]\d{7}[A-Z0-9]", "EU": r"\d{9}", "FI": r"\d{8}", "FR": r"[A-Z0-9]{2}\d{9}",
    "GB": r"\d{9}", "HR": r"\d{11}", "HU": r"\d{8}", "IE": r"\d[A-Z0-9]\d{5}[A-Z]{1,2}", "IT": r"\d{11}",
    "LT": r"\d{9}|\d{12}", "LU": r"\d{8}", "LV": r"\d{11}", "MT": r"\d{8}", "NL": r"\d{9}B\d{2}",
    "NO": r"\d{9}(?:MVA)?", "PL": r"\d{10}", "PT": r"\d{9}", "RO": r"\d{6,10}", "SE": r"\d{12}",
    "SI": r"\d{8}", "SK": r"\d{10}", "XI": r"\d{9}",
}  # fmt: skip
_VAT_START = re.compile(rf"(?<![A-Za-z0-9])(?=((?:{'|'.join(_VAT_FORMATS)})(?:[ .-]?[A-Z0-9]){{6,14}}))")
_VAT_MODULES = {"EL": "gr", "XI": "gb"}
_GROUP = re.compile(r"[A-Z0-9]+")
_CREDITOR = re.compile(r"\bRF\d\d(?: ?[A-Z0-9]){1,21}")
_BELGIAN = re.compile(r"[+*]{3} ?(\d{3}) ?/ ?(\d{4}) ?/ ?(\d{5}) ?[+*]{3}")


class FoundIdentifier(NamedTuple):
    start: int
    end: int
    value: str
    valid: bool  # The check digits are right.


def compact(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).upper()


def is_iban(text: str) -> bool:
    return bool(iban.is_valid(compact(text), check_country=False))


def is_vat_number(text: str) -> bool:
    """Whether this is a VAT number with its country's prefix and the right check digits."""
    number = compact(text)
    country = number[:2]
    if country not in _VAT_FORMATS or country == "EU":
        return False
    module = get_cc_module(_VAT_MODULES.get(country, country), "vat")
    if country == "CH":
        return bool(module and module.is_valid(number[:12] + "MWST"))
    return bool(module and module.is_valid(number[2:]))


def find_ibans(text: str) -> Iterator[FoundIdentifier]:
    """Text with an IBAN's shape. Following words look like more groups, so each possible end is tried."""
    position = 0
    while match := _IBAN.search(text, position):
        shaped = [
            FoundIdentifier(match.start(), end, value, is_iban(value))
            for end, value in _group_prefixes(text, *match.span())
            if len(value) in _IBAN_LENGTHS and sum(map(str.isdigit, value)) >= 10
        ]
        valid = [found for found in shaped if found.valid]
        unbroken = [
            found for found in shaped if not re.search(r" [A-Z]{3}", text[found.start + 12 : found.end])
        ]
        position = match.start() + 2
        if best := valid or unbroken:
            position = best[-1].end
            yield best[-1]


def find_vat_numbers(text: str) -> Iterator[FoundIdentifier]:
    for match in _VAT_START.finditer(text):
        for end, value in reversed(_group_prefixes(text, *match.span(1))):
            if re.fullmatch(_VAT_FORMATS[value[:2]] if len(value) > 2 else "-", value[2:]):
                yield FoundIdentifier(match.start(), end, value, is_vat_number(value))
                break


def shape(text: str) -> str:
    """INV-2024-0042 has the shape A-9-9: each run of letters is A, each run of digits 9."""
    kinds = ("9" if char.isdigit() else "A" if char.isalpha() else char for char in text)
    return "".join(kind for kind, _ in groupby(kinds))


def _group_prefixes(text: str, start: int, end: int) -> list[tuple[int, str]]:
    """The compact value up to the end of each whole group, with that position."""
    groups = [
        group
        for group in _GROUP.finditer(text, start, end)
        if not text[group.end() : group.end() + 1].isalnum()
    ]
    values = accumulate(group[0] for group in groups)
    return [(group.end(), value) for group, value in zip(groups, values, strict=True)]


@dataclass(frozen=True, slots=True)
class StructuredReference:
    issuer: str  # ISO for ISO 11649, BBA for a Belgian structured communication.
    compact: str
    text: str  # As it is usually written.


def structured_reference(text: str) -> StructuredReference | None:
    """The whole text as such a reference, if its check digits hold."""
    found = find_structured_reference(text := text.strip().upper())
    return found if found and len(re.sub(r"[^A-Z0-9]", "", text)) == len(found.compact) else None


def find_structured_reference(text: str) -> StructuredReference | None:
    for match in _BELGIAN.finditer(text):
        digits = "".join(match.groups())
        if int(digits[10:]) == (int(digits[:10]) % 97 or 97):
            return StructuredReference("BBA", digits, f"+++{'/'.join(match.groups())}+++")
    for match in _CREDITOR.finditer(text):
        if iso11649.is_valid(match[0]):
            return StructuredReference("ISO", iso11649.compact(match[0]), iso11649.format(match[0]))
    return None
