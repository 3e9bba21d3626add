"""Numbers and dates as XML Schema writes them, where nothing needs guessing."""

import re
from datetime import date
from decimal import Decimal

from extraction.einvoice.syntax import Node
from extraction.errors import DocumentError

DOUBTFUL = 0.5  # The XML was read exactly, but what it says needs a person.
DECIMAL = re.compile(r"[+-]?(\d{1,15}(\.\d{0,20})?|\.\d{1,20})", re.ASCII)
_DATE = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(\d{4}|\d{6}|[TZ +-].*)?", re.ASCII)


def number(node: Node, term: str) -> Decimal | None:
    found = node.first(term)
    return as_number(found, term) if found else None


def as_number(node: Node, term: str) -> Decimal:
    if not DECIMAL.fullmatch(node.text):
        raise _malformed(node, term, "a number such as 1234.50")
    return Decimal(node.text)


def day(node: Node, term: str) -> str:
    found = node.first(term)
    if not found:
        return ""
    if iso := iso_date(found.text):
        return iso
    raise _malformed(found, term, "a date with the year first")


def iso_date(text: str) -> str | None:
    match = _DATE.fullmatch(text)
    try:
        return date(int(match[1]), int(match[2]), int(match[3])).isoformat() if match else None
    except ValueError:
        return None


def plain(value: Decimal) -> str:
    return f"{value.normalize():f}" if value else "0"


def _malformed(node: Node, term: str, expected: str) -> DocumentError:
    name = term.replace("_", " ")
    return DocumentError(f"The {name} at line {node.element.sourceline} of the XML is not {expected}.")
