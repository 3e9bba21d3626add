"""Candidates for the kind of document: its title, and whether it holds what an invoice must."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from extraction.fields.choice import Candidate, present
from extraction.fields.labels import TITLES
from extraction.fields.layout import Cell, Layout, Span
from extraction.fields.stems import speaks_of_credit
from extraction.fields.vocabulary import Mention, find_mentions
from extraction.reading import Kind
from extraction.values.identifiers import shape

_NAMES = {
    "invoice": "an invoice",
    "receipt": "a receipt",
    "credit_note": "a credit note",
    "quote": "a quote",
    "order": "an order",
    "pro_forma": "a pro forma invoice",
    "statement": "a statement of account",
    "reminder": "a payment reminder",
    "remittance": "a remittance advice",
    "delivery_note": "a delivery note",
    "other_document": "a contract or a form",
}
_KINDS = {"invoice": Kind.INVOICE, "receipt": Kind.INVOICE, "credit_note": Kind.CREDIT_NOTE}
_IMPLIED = {
    "invoice_number": "invoice",
    "credit_number": "credit_note",
    "po_number": "order",
    "order_number": "order",
    "quote_number": "quote",
}
_SECTIONS = frozenset({"remittance", "other_document"})  # After another title, these head only a part.
_OWN_LABELS = ("invoice_number", "credit_number", "invoice_date")
_NEVER_LABELS = frozenset({"credit_note", "reminder", "pro_forma"})
_LIKE_A_TITLE = 0.7
_STATED = 2.0  # The weight of a title that is labelled as the document's type.
_WORD = re.compile(r"[^\W\d_]{3,}")


@dataclass(frozen=True, slots=True)
class Title:
    concept: str
    span: Span
    weight: float  # How much it looks like the document's title, from 0 to about 2.
    is_label: bool = False  # It names a value, as "Invoice no." does.

    @property
    def kind(self) -> Kind:
        return _KINDS.get(self.concept, Kind.OTHER)


def find_titles(layout: Layout) -> list[Title]:
    """What the first page calls the document, the most prominent first."""
    titles: list[Title] = []
    for cell in layout.cells:
        for title in _titles(cell, layout) if cell.page is layout.first_page else ():
            if title.concept not in _SECTIONS or all(earlier.weight < 0.4 for earlier in titles):
                titles.append(title)
    return sorted(titles, key=lambda title: -title.weight)


def kind_candidates(
    layout: Layout, titles: list[Title], *, has_total: bool, negative_total: bool
) -> list[Candidate]:
    says = layout.concepts
    payable = present(
        has_total=has_total,
        has_tax=says["tax"],
        has_due=says["due_date"] or says["amount_due"],
        invoice_labels=says["invoice_number"] or says["invoice_date"],
    )
    as_invoice = present(invoice=True, numbered=says["invoice_number"], payment_code=layout.codes)
    as_credit_note = present(
        credit_note=True,
        numbered=says["credit_number"],
        credit_title=next((title.weight for title in titles if title.kind is Kind.CREDIT_NOTE), 0.0),
        refund=says["refund"],
        corrects=any(cell.opens_with({"original_invoice"}) for cell in layout.mentioning("original_invoice")),
        negative_total=negative_total,
    )
    evidence = {
        Kind.INVOICE: payable | as_invoice,
        Kind.CREDIT_NOTE: payable | as_credit_note,
        Kind.OTHER: _not_payable(layout, titles) | present(other=True, no_total=not has_total),
    }
    candidates = []
    for kind, clues in evidence.items():
        # With a negative total, the title "Invoice" speaks for a credit note just as well.
        kinds = (Kind.INVOICE, kind) if kind is Kind.CREDIT_NOTE and negative_total else (kind,)
        if title := next((title for title in titles if title.kind in kinds), None):
            clues |= present(title=title.weight, main_title=title is titles[0] and min(title.weight, 1.0))
        doubt = "" if kind is Kind.OTHER else _doubt(kind, titles, layout)
        candidates.append(Candidate(kind, clues, title.span if title else None, doubt=doubt))
    return candidates


def _not_payable(layout: Layout, titles: list[Title]) -> dict[str, float]:
    says = layout.concepts
    clear = [title for title in titles if title.weight >= _LIKE_A_TITLE]
    return present(
        untitled=not clear,
        other_title=clear and clear[0].kind is Kind.OTHER and clear[0].weight,
        pro_forma_title=any(title.concept == "pro_forma" for title in clear),
        disclaimer=_has_disclaimer(layout),
        quote_labels=says["quote_number"] and not says["invoice_number"],
        lists_invoices=any(
            map(_heads_a_list, layout.mentioning("invoice", "invoice_number", "invoice_date"))
        ),
        never_says_invoice=not _says_invoice(layout),
    )


def _doubt(kind: Kind, titles: list[Title], layout: Layout) -> str:
    """Paying what is no invoice is costly, so any other name that it gives itself needs a person."""
    if _has_disclaimer(layout):
        return "It may be a pro forma invoice, which is not payable."
    if not _says_invoice(layout):
        return "It holds amounts, but nowhere calls itself an invoice."
    for title in titles:
        is_a_part = title is not titles[0] and (title.is_label or title.concept in _SECTIONS)
        if title.kind not in (kind, Kind.INVOICE) and title.weight >= _LIKE_A_TITLE and not is_a_part:
            return f"It also calls itself {_NAMES[title.concept]}."
    return ""


def _has_disclaimer(layout: Layout) -> bool:
    """A passing "pro forma" in the small print is none, but "this is not an invoice" is."""
    return any(
        "pro_forma" in found.concepts and (len(cell.words) < 9 or found.end - found.start > 18)
        for cell in layout.mentioning("pro_forma")
        for found in cell.mentions
    )


def _says_invoice(layout: Layout) -> bool:
    return bool(layout.codes) or any(layout.concepts[concept] for concept in (*_KINDS, *_OWN_LABELS))


def kind_reason(kind: Kind, titles: list[Title], *, sure: bool, negative_total: bool) -> str:
    title = next((title for title in titles if title.kind is kind and title.weight > 0.5), None)
    if kind is Kind.CREDIT_NOTE and negative_total and not title:
        reason = "Its total is negative, which makes it a credit note"
    elif title:
        reason = f"It looks like {_NAMES[title.concept]}"
    elif kind is Kind.OTHER:
        reason = "It has neither the title nor the amounts of an invoice"
    else:
        return f"It holds what {_NAMES[kind]} would, but has no title that says so."
    rival = next((title for title in titles if title.kind is not kind), None)
    if sure:
        return f"{reason}."
    return (
        f"{reason}, but it could be {_NAMES[rival.concept]}."
        if rival
        else f"{reason}, but there is little to go on."
    )


def _titles(cell: Cell, layout: Layout) -> Iterator[Title]:
    prominence = layout.prominence(cell)
    below = cell.close_below(0.8) if prominence and len(cell.words) < 3 else None
    if (
        below
        and (wrapped := find_mentions(f"{cell.folded} {below.folded}"))
        and wrapped[0].end > len(cell.text)
    ):
        yield from (Title(concept, cell.whole, 1.1 + prominence) for concept in wrapped[0].concepts & TITLES)
    is_the_type = _states_the_type(cell)
    if _is_a_credit_title(cell, prominence, is_the_type=is_the_type):
        yield Title("credit_note", cell.whole, _STATED if is_the_type else 0.9 + prominence)
        return
    for mention in cell.mentions[:3]:
        named = mention.concepts & TITLES
        if is_the_type and named:
            yield from (
                Title(concept, Span(cell, mention.start, mention.end), _STATED) for concept in sorted(named)
            )
            continue
        implied = {title for concept, title in _IMPLIED.items() if concept in mention.concepts}
        for concept in sorted(named or implied):
            if named or _KINDS.get(concept) or prominence > 0.3:
                is_label = not named or (concept not in _NEVER_LABELS and _is_a_label(cell, mention))
                weight = _weight(cell, mention, prominence)
                weight *= 0.6 if is_label and not prominence else 1
                yield Title(
                    concept,
                    Span(cell, mention.start, mention.end),
                    weight,
                    is_label and not (named and prominence > 0.6),
                )


def _states_the_type(cell: Cell) -> bool:
    """As in "Document type: Credit note", with the label in the cell, before it or over it."""
    labels = (near for near in (cell.before, cell.close_above()) if near and len(near.mentions) == 1)
    return any(near.opens_with({"document_type"}) and not near.has_digit for near in (cell, *labels))


def _is_a_credit_title(cell: Cell, prominence: float, *, is_the_type: bool) -> bool:
    """One that the vocabulary lacks: a word of credit alone, or with the word for an invoice."""
    if "credit_note" in cell.concepts or not (is_the_type or (prominence > 0.4 and cell.depth < 0.4)):
        return False
    words = len(_WORD.findall(cell.folded))
    is_short = words == 1 or (words == 2 and cell.concepts & {"invoice", "remittance"})
    return bool(is_the_type or is_short) and speaks_of_credit(cell.folded)


def _weight(cell: Cell, mention: Mention, prominence: float) -> float:
    quoted = next((found.start for found in cell.mentions if "original_invoice" in found.concepts), 0)
    before, after = cell.folded[: mention.start], cell.folded[mention.end : quoted or None]
    other_words = 2 * len(_WORD.findall(before)) + len(_WORD.findall(re.split(r"[\d(/|-]", after)[0]))
    weight = (0.7 + prominence + 0.15 * cell.bold + 0.15 * cell.text.isupper()) / (1 + other_words / 2)
    return weight if cell.depth < 0.5 else weight / 2


def _is_a_label(cell: Cell, mention: Mention) -> bool:
    """Whether the words name a value beside or under them, as "Purchase order" does on an invoice."""
    below = cell.close_below(1.5)
    values = (cell, cell.after, below if below and len(below.words) < 3 else None)
    if any(value and value.has_digit for value in values) or cell.text[mention.end :].lstrip().startswith(
        ":"
    ):
        return True
    return bool(cell.after and (cell.before or (cell.after.mentions and cell.after.size == cell.size)))


def _heads_a_list(cell: Cell) -> bool:
    """Statements, reminders and remittance advices list invoices in a table."""
    first = None if cell.has_digit or len(cell.words) > 3 else cell.close_below(2.5)
    second = first and first.close_below(2.5)
    if not first or not second or shape(first.text) != shape(second.text):
        return False
    return all(
        line.has_digit and sum(other.has_digit for other in line.row()) > 1 for line in (first, second)
    )
