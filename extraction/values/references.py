"""Payment references that carry check digits, and that a bank passes on in a field of their own."""

import re
from dataclasses import dataclass

from stdnum import iso11649

_CREDITOR = re.compile(r"\bRF\d\d(?: ?[A-Z0-9]){1,21}")
_BELGIAN = re.compile(r"[+*]{3} ?(\d{3}) ?/ ?(\d{4}) ?/ ?(\d{5}) ?[+*]{3}")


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
