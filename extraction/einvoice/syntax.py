"""Recognises UBL and CII, and finds an invoice's terms by the paths in `data/`."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Self, cast

import msgspec
from lxml import etree

from extraction.einvoice.codes import DATA
from extraction.einvoice.parsing import Element

Paths = str | list[str]

_ENVELOPE = "StandardBusinessDocument"


class Syntax(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    roots: frozenset[str]
    aliases: dict[str, str]
    terms: dict[str, Paths]


@cache
def syntax_of(key: str) -> Syntax:
    return msgspec.toml.decode((DATA / f"{key}.toml").read_bytes(), type=Syntax)


@cache
def _compiled(path: str) -> etree.XPath:
    return etree.XPath(path)


@dataclass(frozen=True, slots=True)
class Node:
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
        return self.select(syntax_of(self.syntax).terms.get(term, []))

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


def find_invoice(root: Element) -> Node | None:
    """The invoice at the root or inside a Peppol envelope, with its elements renamed for `data/`."""
    for element in root if etree.QName(root).localname == _ENVELOPE else [root]:
        for syntax in ("ubl", "cii"):
            if element.tag in syntax_of(syntax).roots:
                _shorten_names(element, syntax_of(syntax).aliases)
                return Node(element, syntax)
    return None


def _shorten_names(invoice: Element, aliases: dict[str, str]) -> None:
    for element in invoice.iter():
        name = element.tag.rpartition("}")[2]
        element.tag = aliases.get(name, name)
