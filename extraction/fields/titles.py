"""Finds a document's titles: in a heading, in the label of its number, or as a stated type."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from extraction.einvoice.codes import CODES
from extraction.fields.cells import Cell, Span
from extraction.fields.labels import TITLES
from extraction.fields.layout import Layout
from extraction.fields.vocabulary import Mention, concepts_of, find_mentions
from extraction.fields.words import WORDS, any_of, speaks_of
from extraction.reading import Kind
from extraction.values.amounts import possible_amounts
from extraction.values.text import fold

KINDS = {"invoice": Kind.INVOICE, "receipt": Kind.INVOICE, "credit_note": Kind.CREDIT_NOTE}
SECTIONS = frozenset({"remittance", "other_document"})  # After another title, these head only a part.
CLEAR = 0.7  # The weight from which words are a title, and no mere mention.
FAINT = 0.25  # Under this weight, words only turn up in passing.
_STATED = 2.5  # A stated type outweighs a heading, which a template may print on every document.
_IMPLIED = {
    "invoice_number": "invoice",
    "credit_number": "credit_note",
    "receipt_number": "receipt",
    "po_number": "order",
    "order_number": "order",
    "quote_number": "quote",
}
_NUMBER_LABELS = frozenset({*_IMPLIED, "number", "date"})
_INVOICE_LABELS = frozenset({"invoice_number", "invoice_date", "due_date"})
_NEVER_LABELS = frozenset({"credit_note", "reminder", "pro_forma"})
_SERVED_BY_AN_INVOICE = frozenset({"delivery_note", "order", "statement", "other_document", "receipt"})
_WORD = re.compile(r"[^\W\d_]{3,}")
_JOINER = re.compile(f" ?{any_of(WORDS.between_titles)} ?")
_CENTS = re.compile(r"[.,]\d\d\b")
_TYPE_CODE = re.compile(r"\b(?:\d{2,3}|td\d\d)\b")


@dataclass(frozen=True, slots=True)
class Title:
    concept: str
    span: Span
    weight: float  # How much this looks like the document's title, from 0 to about 2.
    is_label: bool = False  # Names a value, as "Invoice no." does.

    @property
    def kind(self) -> Kind:
        return KINDS.get(self.concept, Kind.OTHER)

    @property
    def is_a_heading(self) -> bool:
        return self.weight >= CLEAR and not self.is_label


def find_titles(layout: Layout) -> list[Title]:
    """What the first page calls the document, the most prominent first."""
    pages = (list(cells) for _, cells in groupby(layout.cells, key=lambda cell: cell.page.number))
    titles = _titles_on_page(next(pages, []), layout)
    if all(title.weight < CLEAR for title in titles):  # The first page may be a cover.
        following = _titles_on_page(next(pages, []), layout)
        titles += [title for title in following if title.is_a_heading and title.concept in KINDS]
    return sorted(titles, key=lambda title: -title.weight)


def _titles_on_page(cells: list[Cell], layout: Layout) -> list[Title]:
    titles: list[Title] = []
    for cell in cells:
        for title in _stated_types(cell) or _heading_titles(cell, layout):
            if title.concept not in SECTIONS or all(earlier.weight < 0.4 for earlier in titles):
                titles.append(title)
    return titles


def _stated_types(cell: Cell) -> list[Title]:
    """Titles from a stated type, such as "Document type: Credit note" or "Type code: 381"."""
    if not (value := _after_type_label(cell)):
        return []
    folded = cell.folded[value.start :]
    code = found[0] if (found := _TYPE_CODE.search(folded)) else ""
    named = concepts_of(value.mentions) & TITLES
    if code in (*CODES.credit_notes, *WORDS.credit_type_codes):
        named = frozenset({"credit_note"})
    elif meaning := CODES.meanings["document"].get(code):
        named = concepts_of(find_mentions(fold(meaning))) & TITLES
    elif speaks_of("credit", folded):
        named = frozenset({"credit_note"})
    return [Title(concept, value, _STATED) for concept in sorted(named)]


def _after_type_label(cell: Cell) -> Span | None:
    """The label may be in the cell, before it or over it."""
    if label := cell.opens_with({"document_type"}):
        return Span(cell, label.end, len(cell.text))
    for near in (cell.before, cell.close_above()):
        if near and (label := near.opens_with({"document_type"})) and not _WORD.search(near.text, label.end):
            return None if near.has_digit else cell.whole
    return None


def _heading_titles(cell: Cell, layout: Layout) -> Iterator[Title]:
    prominence = layout.prominence_as_heading(cell)
    if not prominence and _labels_a_deduction(cell):
        return
    below = cell.close_below(0.8) if prominence and len(cell.words) < 3 else None
    wrapped = find_mentions(f"{cell.folded} {below.folded}") if below else []
    if wrapped and wrapped[0].end > len(cell.text):
        yield from (Title(concept, cell.whole, 1.1 + prominence) for concept in wrapped[0].concepts & TITLES)
    if _is_a_credit_title(cell, prominence):
        yield Title("credit_note", cell.whole, 0.9 + prominence)
        return
    for mention in _join_double_title(cell)[:3]:
        named = mention.concepts & TITLES
        implied = {title for concept, title in _IMPLIED.items() if concept in mention.concepts}
        for concept in sorted(named or implied):
            if named or concept in KINDS or prominence > 0.3:
                is_label = not named or (concept not in _NEVER_LABELS and _is_a_label(cell, mention))
                weight = _title_weight(cell, mention, prominence) * (
                    0.6 if is_label and not prominence else 1
                )
                span = Span(cell, mention.start, mention.end)
                yield Title(concept, span, weight, is_label and not (named and prominence > 0.6))


def _labels_a_deduction(cell: Cell) -> bool:
    """Whether the cell is like "Credit note CN-7" with an amount beside it, in a column of amounts."""
    amounts = (cell.after, cell.after and cell.after.close_above(2))
    return cell.has_digit and all(
        near and not near.dates and possible_amounts(near.text) and _CENTS.search(near.text)
        for near in amounts
    )


def _join_double_title(cell: Cell) -> list[Mention]:
    """A "Delivery note / Invoice" is an invoice that serves as the other too."""
    if len(cell.mentions) > 1:
        first, second, *rest = cell.mentions
        for bill, other in ((first, second), (second, first)):
            is_a_pair = (
                bill.concepts & {"invoice", "invoice_number"} and other.concepts & _SERVED_BY_AN_INVOICE
            )
            if is_a_pair and _JOINER.fullmatch(cell.folded, first.end, second.start):
                return [bill._replace(start=first.start, end=second.end), *rest]
    return cell.mentions


def _is_a_credit_title(cell: Cell, prominence: float) -> bool:
    """Catches titles that the vocabulary lacks: a word for credit, alone or with the word for an invoice."""
    if "credit_note" in cell.concepts or prominence <= 0.4 or cell.depth >= 0.4:
        return False
    words = len(_WORD.findall(cell.folded))
    is_short = words == 1 or (words == 2 and cell.concepts & {"invoice", "remittance"})
    return bool(is_short) and speaks_of("credit", cell.folded)


def _title_weight(cell: Cell, mention: Mention, prominence: float) -> float:
    quoted = next((found.start for found in cell.mentions if "original_invoice" in found.concepts), 0)
    before, after = cell.folded[: mention.start], cell.folded[mention.end : quoted or None]
    other_words = 2 * len(_WORD.findall(before)) + len(_WORD.findall(re.split(r"[\d(/|-]", after)[0]))
    weight = (0.7 + prominence + 0.15 * cell.bold + 0.15 * cell.text.isupper()) / (1 + other_words / 2)
    return weight if cell.depth < 0.5 else weight / 2


def _is_a_label(cell: Cell, mention: Mention) -> bool:
    """Whether the words name a value beside or under them, as "Purchase order" does on an invoice."""
    below = cell.close_below(1.5)
    is_over_a_value = below and len(below.words) < 3 and not below.opens_with(_NUMBER_LABELS)
    values = (cell, cell.after, below if is_over_a_value else None)
    if cell.text[mention.end :].lstrip().startswith(":") or any(near and near.has_digit for near in values):
        return True
    before = cell.before
    if before and before.opens_with(_INVOICE_LABELS) and before.size == cell.size and not before.has_digit:
        return True  # The last of a row of labels.
    return bool(cell.after and (cell.before or (cell.after.mentions and cell.after.size == cell.size)))
