"""Recognises UBL and CII, and reads an invoice's texts, numbers and dates by the paths in `data/`."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Self, cast

import msgspec
from lxml import etree

from extraction.einvoice.codes import DATA
from extraction.einvoice.parsing import Element
from extraction.errors import DocumentError

Paths = str | list[str]

_ENVELOPE = "StandardBusinessDocument"
DOUBTFUL = 0.5  # The XML was read exactly, but the value needs a review.
STATED = "Stated in the e-invoice."
DECIMAL = re.compile(r"[+-]?(\d{1,15}(\.\d{0,20})?|\.\d{1,20})", re.ASCII)
_DATE = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(\d{4}|\d{6}|[TZ +-].*)?", re.ASCII)


class XmlSyntax(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    roots: frozenset[str]
    aliases: dict[str, str]
    terms: dict[str, Paths]


@cache
def load_syntax(key: str) -> XmlSyntax:
    return msgspec.toml.decode((DATA / f"{key}.toml").read_bytes(), type=XmlSyntax)


@cache
def _compiled(path: str) -> etree.XPath:
    return etree.XPath(path)


@dataclass(frozen=True, slots=True)
class XmlNode:
    """An element of an invoice, with the name of the syntax that says where its terms are."""

    element: Element
    syntax: str

    def select(self, paths: Paths) -> list[Self]:
        """What the paths match, in the order of the paths."""
        return [
            type(self)(element, self.syntax)
            for path in ([paths] if isinstance(paths, str) else paths)
            for element in cast("list[Element]", _compiled(path)(self.element))
        ]

    def all(self, term: str) -> list[Self]:
        return self.select(load_syntax(self.syntax).terms.get(term, []))

    def first(self, term: str) -> Self | None:
        return next((node for node in self.all(term) if node.text), None)

    def texts(self, term: str) -> list[str]:
        return list(dict.fromkeys(node.text for node in self.all(term) if node.text))

    def value(self, term: str) -> str:
        found = self.first(term)
        return found.text if found else ""

    @property
    def text(self) -> str:
        return " ".join(unicodedata.normalize("NFC", self.element.text or "").split())


def find_invoice(root: Element) -> XmlNode | None:
    """The invoice at the root or inside a Peppol envelope, with its elements renamed for `data/`."""
    for element in root if etree.QName(root).localname == _ENVELOPE else [root]:
        for syntax in ("ubl", "cii"):
            if element.tag in load_syntax(syntax).roots:
                _shorten_names(element, load_syntax(syntax).aliases)
                return XmlNode(element, syntax)
    return None


def _shorten_names(invoice: Element, aliases: dict[str, str]) -> None:
    for element in invoice.iter():
        name = element.tag.rpartition("}")[2]
        element.tag = aliases.get(name, name)


def read_number(node: XmlNode, term: str) -> Decimal | None:
    found = node.first(term)
    return parse_number(found, term) if found else None


def parse_number(node: XmlNode, term: str) -> Decimal:
    if not DECIMAL.fullmatch(node.text):
        raise _format_error(node, term, "a number such as 1234.50")
    return Decimal(node.text)


def read_date(node: XmlNode, term: str) -> str:
    found = node.first(term)
    if not found:
        return ""
    if iso := iso_date(found.text):
        return iso
    raise _format_error(found, term, "a date with the year first")


def iso_date(text: str) -> str | None:
    match = _DATE.fullmatch(text)
    try:
        return date(int(match[1]), int(match[2]), int(match[3])).isoformat() if match else None
    except ValueError:
        return None


def format_plain(value: Decimal) -> str:
    return f"{value.normalize():f}" if value else "0"


def _format_error(node: XmlNode, term: str, expected: str) -> DocumentError:
    name = term.replace("_", " ")
    return DocumentError(f"The {name} at line {node.element.sourceline} of the XML is not {expected}.")
