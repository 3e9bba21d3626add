"""Checks that the titles and the signs agree on the kind of document."""

import re
from collections.abc import Iterator, Sequence

from extraction.fields.amounts.analysis import AmountAnalysis
from extraction.fields.amounts.roles import TOTALS
from extraction.fields.cells import Cell
from extraction.fields.doubts import names_the_supplier
from extraction.fields.titles import FAINT, Title
from extraction.fields.words import speaks_of
from extraction.reading import Kind
from extraction.values.amounts import has_cents

_LOOK_ALIKES = frozenset({"pro_forma", "quote", "reminder", "statement"})
_WORD = re.compile(r"[^\W\d_]{4,}")


def kind_doubts(
    analysis: AmountAnalysis, titles: Sequence[Title], kind: Kind, supplier: str, total: int
) -> Iterator[str]:
    """A document needs one clear title, and signs that agree with it."""
    headings = [title for title in titles if title.is_a_heading]
    if kind is Kind.CREDIT_NOTE:
        if not any(title.kind is kind and title.weight >= FAINT for title in titles):
            yield "The total is negative, but the document does not call itself a credit note."
        if any(title.kind is Kind.INVOICE for title in headings):
            yield "The document is also headed as an invoice."
    else:
        sums = (f for f in analysis.figures.with_role(*TOTALS) if f.cents == total and f.wording.known)
        if any(figure.negative for figure in sums):
            yield "The total is also printed as a negative amount, so this may be a credit note."
        for cell in filter(_speaks_of_a_credit, analysis.layout.cells):
            if not names_the_supplier(cell, supplier):
                yield f"The document says “{cell.text}”, so it may be a credit note."
    for title in titles:
        if title.concept in _LOOK_ALIKES and title.weight >= FAINT and not (title.is_label and headings):
            yield f"The document also says “{title.span.cell.text}”, so it may not be an invoice."
    own = next((title for title in titles if title.kind is kind), None)
    if own and own.is_a_heading and (words := _unknown_words(own.span.cell, supplier)):
        yield f"The title also says “{words}”, which may change its meaning."


def _speaks_of_a_credit(cell: Cell) -> bool:
    """Whether a few words near the top, where a title or a status would be, mention a credit."""
    is_in_the_head = cell.page.number == 1 and cell.depth < 0.35 and len(cell.words) < 5
    last_word = cell.folded.rpartition(" ")[2]  # As in "Type: Credit", and not in "Credit terms".
    if not is_in_the_head or not ("credit_note" in cell.concepts or speaks_of("credit", last_word)):
        return False
    names_an_amount = cell.after and (cell.after.signs or has_cents(cell.after.text))
    return not names_an_amount and not any("column" in other.concepts for other in cell.row())


def _unknown_words(cell: Cell, supplier: str) -> str:
    known = [found[:2] for found in cell.mentions] + [found[:2] for found in cell.dates]
    return " ".join(
        cell.text[word.start() : word.end()]
        for word in _WORD.finditer(cell.folded)
        if not any(start < word.end() and word.start() < end for start, end in known)
        and word[0] not in supplier
        and not re.match(r"\S*\d", cell.text[word.end() :])  # A part of the number.
    )
