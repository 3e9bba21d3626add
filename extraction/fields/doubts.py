"""Finds reasons for a review that show only once every field is chosen, however well it scored."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from extraction.fields.amounts.analysis import AmountAnalysis
from extraction.fields.amounts.conversions import currencies_of
from extraction.fields.amounts.figures import MoneyFigure
from extraction.fields.amounts.roles import TOTALS, UNNAMED, Role
from extraction.fields.cells import Cell
from extraction.fields.choice import DOUBTFUL, Candidate, FieldChoice
from extraction.fields.layout import Layout
from extraction.fields.parties.names import name_key
from extraction.fields.titles import CLEAR, FAINT, KINDS, Title
from extraction.fields.words import WORDS, speaks_of
from extraction.reading import Kind, Line, Reading
from extraction.values.currencies import IN_THOUSANDTHS
from extraction.values.text import count_letters, fold, squash

_NOT_PAYABLE = frozenset({"pro_forma", "quote", "reminder", "statement", "delivery_note"})
_NO_HEADING = frozenset("legal_form trade seller buyer ship_to total amount_due column".split())
_OWN_DATE = frozenset({*KINDS, "invoice_date", "date", "dated", "terms_fit"})
_NOT_ADDED = (Role.PREVIOUS, Role.EARLY_PAYMENT, Role.TENDERED, *TOTALS)
_UNNAMED = (*UNNAMED, *TOTALS)
_ROWS_AFTER_THE_TOTAL = 4


class FieldDoubt(NamedTuple):
    name: str  # A field's, or "kind".
    reason: str


def find_doubts(
    analysis: AmountAnalysis,
    titles: Sequence[Title],
    choices: Mapping[str, FieldChoice],
    lines: Sequence[Line],
) -> Iterator[FieldDoubt]:
    layout, kind = analysis.layout, choices["kind"].likeliest
    supplier = name_key(choices["supplier_name"].value or "")
    total = analysis.figure(choices["total"].best)
    if kind.value != Kind.OTHER:
        yield from _draft_doubts(layout, supplier)
        if "taught" not in kind.clues:
            own = [title for title in titles if title.kind is not Kind.OTHER]
            yield from _title_doubts(layout, own, supplier, has_lines=bool(lines))
    if total:
        yield from _total_currency_doubts(analysis, total, choices["currency"].value)
        yield from _after_total_doubts(analysis, total, analysis.figure(choices["amount_due"].best))
        yield from _sign_doubts(kind, total, analysis.figure(choices["subtotal"].best), lines)
    yield from _supplier_doubts(layout, choices["supplier_name"])
    yield from _date_doubts(choices["invoice_date"])
    yield from _currency_doubts(choices["currency"])


def with_doubt(reading: Reading, doubt: FieldDoubt) -> Reading:
    """A value that is in doubt already keeps its own reason."""
    if doubt.name == "kind" and reading.kind_confidence > DOUBTFUL:
        return replace(reading, kind_confidence=DOUBTFUL, kind_reason=doubt.reason)
    field = reading.fields.get(doubt.name)
    if not field or field.confidence <= DOUBTFUL:
        return reading
    doubted = replace(field, confidence=DOUBTFUL, reason=doubt.reason)
    return replace(reading, fields=reading.fields | {doubt.name: doubted})


def _draft_doubts(layout: Layout, supplier: str) -> Iterator[FieldDoubt]:
    """A draft or a cancelled invoice says so in its title, its status or a watermark."""
    stamps = [cell for cell in layout.asides if cell.page is layout.first_page]
    marks = [
        cell
        for cell in _top_cells(layout)
        if _is_a_mark(cell, layout) and not names_the_supplier(cell, supplier)
    ]
    if any(speaks_of("provisional", cell.folded) for cell in (*stamps, *marks)):
        yield FieldDoubt("kind", "The document is marked as a draft or as cancelled.")
    if any(cell.concepts & _NOT_PAYABLE for cell in stamps):
        yield FieldDoubt("kind", "A watermark or stamp suggests that this is not an invoice.")


def _title_doubts(
    layout: Layout, titles: Sequence[Title], supplier: str, *, has_lines: bool
) -> Iterator[FieldDoubt]:
    """Accounting systems print "Invoice no." on every kind of document, so a label is not a title."""
    weight = max((title.weight for title in titles), default=0.0)
    if weight >= CLEAR or layout.codes:
        return
    is_only_a_letter = not has_lines and (layout.concepts["salutation"] or layout.concepts["sign_off"])
    if is_only_a_letter or layout.concepts["chasing"] or layout.concepts["reminder"]:
        yield FieldDoubt("kind", "This may be a letter about an invoice, and not the invoice itself.")
    if weight < FAINT and not (layout.concepts["invoice_number"] or layout.concepts["credit_number"]):
        yield FieldDoubt("kind", "The document mentions an invoice only in passing.")
    for cell in _top_cells(layout):
        is_short = len(cell.words) < 6 and count_letters(cell.text) > 2
        is_a_heading = is_short and layout.prominence_as_heading(cell) > 0.3
        is_known = cell.concepts & _NO_HEADING or any(title.span.cell is cell for title in titles)
        if is_a_heading and not is_known and not names_the_supplier(cell, supplier):
            yield FieldDoubt("kind", f"The document is headed “{cell.text}”, which may not mean an invoice.")


def _total_currency_doubts(
    analysis: AmountAnalysis, total: MoneyFigure, currency: str | None
) -> Iterator[FieldDoubt]:
    others = [f for f in analysis.figures.with_role(*TOTALS) if _is_other_currency(f, currency)]
    # A converted total is harmless only where the invoice names the one that it asks for.
    is_asked_for = Role.AMOUNT_DUE in analysis.roles[total.cents]
    others += [
        f for f in analysis.converted if f.role is Role.AMOUNT_DUE or (f.role in TOTALS and not is_asked_for)
    ]
    if any(figure.cents not in (0, total.cents) for figure in others):
        yield FieldDoubt("total", "Totals are printed in more than one currency.")
    if currency in IN_THOUSANDTHS and re.search(r"[.,]\d{3}$", total.span.text):
        yield FieldDoubt("total", "The last three digits of the total are probably decimals.")


def _sign_doubts(
    kind: Candidate, total: MoneyFigure, subtotal: MoneyFigure | None, lines: Sequence[Line]
) -> Iterator[FieldDoubt]:
    """The total, the subtotal and the lines should agree on which way the money goes."""
    if kind.value == Kind.INVOICE:
        are_negative = lines and all(line.amount.startswith("-") for line in lines)
        if are_negative or (subtotal and subtotal.negative) or speaks_of("credit", fold(total.wording.text)):
            yield FieldDoubt("kind", "The amounts suggest a credit, so this may be a credit note.")
    elif total.negative and "credit_title" not in kind.clues and subtotal and not subtotal.negative:
        yield FieldDoubt("kind", "Only the total is negative, so this may be an invoice.")


def _after_total_doubts(
    analysis: AmountAnalysis, total: MoneyFigure, due: MoneyFigure | None
) -> Iterator[FieldDoubt]:
    """Rows after the total may add to it, or take from it, in words that the vocabulary lacks."""
    figures = analysis.figures.all
    last = max(index for index, figure in enumerate(figures) if figure.cents == total.cents)
    added = 0
    for figure in figures[last + 1 : last + 1 + _ROWS_AFTER_THE_TOTAL]:
        if added and figure.cents == total.cents + added:
            yield FieldDoubt("total", f"Charges are added after the total, which makes {figure.span.text}.")
        if added and not due and figure.cents == total.cents - added and figure.role in _UNNAMED:
            yield FieldDoubt("total", f"A deduction follows the total, which leaves {figure.span.text}.")
        if figure.role in _NOT_ADDED:
            break
        added += figure.cents


def _supplier_doubts(layout: Layout, supplier: FieldChoice) -> Iterator[FieldDoubt]:
    is_named = supplier.best and supplier.best.clues.keys() & {"payee", "first_under:seller"}
    if layout.concepts["self_billed"] and not is_named:
        yield FieldDoubt(
            "supplier_name", "The invoice is self-billed, so its sender may not be the supplier."
        )
    if supplier.best and "taught" not in supplier.best.clues:
        for cell in layout.mentioning("for_another"):
            phrase = next(found for found in cell.mentions if "for_another" in found.concepts)
            below = cell.close_below(2)
            if supplier.best.key not in squash(cell.text[phrase.end :] + (below.text if below else "")):
                yield FieldDoubt("supplier_name", "The invoice is issued in another company's name.")


def _date_doubts(issued: FieldChoice) -> Iterator[FieldDoubt]:
    best = issued.best
    if not best or not best.span or "taught" in best.clues:
        return
    cell = best.span.cell
    prompt = cell.text[: best.span.start] or (cell.before.text if cell.before else "")
    if prompt.rstrip().endswith(":") and _clue_concepts(best).isdisjoint(_OWN_DATE):
        yield FieldDoubt(
            "invoice_date", f"This date is labelled “{best.label}”, so it may not be the invoice date."
        )


def _currency_doubts(currency: FieldChoice) -> Iterator[FieldDoubt]:
    if currency.best and currency.best.clues.keys().isdisjoint({"named", "taught", "in_code"}):
        for other, _ in currency.ranked[1:]:
            if "names_the_sign" in other.clues:
                yield FieldDoubt("currency", f"The document also mentions {other.value}.")


def _clue_concepts(candidate: Candidate) -> set[str]:
    """The candidate's clues without prefixes such as "label:"."""
    return {clue.rpartition(":")[2] for clue in candidate.clues}


def _top_cells(layout: Layout) -> Iterator[Cell]:
    return (cell for cell in layout.cells if cell.page is layout.first_page and cell.depth < 0.5)


def _is_a_mark(cell: Cell, layout: Layout) -> bool:
    """A title, a status or a word on its own, but not a column's heading or an item."""
    words = len(re.findall(r"[^\W\d]{3,}", cell.text))
    is_a_status = any(near and near.folded.startswith(WORDS.opens_status) for near in (cell, cell.before))
    if is_a_status or layout.prominence_as_heading(cell) > 0.3:
        return words < 4 and cell.concepts.isdisjoint({"legal_form", "trade"})
    is_a_stamp = words == 1 and cell.text.isupper()
    return words < 3 and cell.depth < 0.25 and ("invoice" in cell.concepts or is_a_stamp)


def names_the_supplier(cell: Cell, supplier: str) -> bool:
    """A logo may show any part of the supplier's name."""
    key = squash(cell.text)
    return bool(supplier) and (key in supplier or supplier[:5] in key)


def _is_other_currency(figure: MoneyFigure, currency: str | None) -> bool:
    named = currencies_of(figure)
    return bool(named) and currency not in named
