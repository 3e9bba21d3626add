"""Finds payment periods such as "Net 30": how many days after its date an invoice is due."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from extraction.fields.cells import Cell, Span
from extraction.fields.labels import labels_of
from extraction.fields.layout import Layout

_COUNT = re.compile(r"(?<![\d.,/-])\d{1,3}(?![\d/%]|[.,]\d| %)")
_CLAUSE_END = re.compile(r"[,;]\s|\.\s|\s-\s")
_NET = re.compile(r"\bnet(?:to)?[ -]?$")
_PAYING = frozenset({"pay", "terms", "due_date", "amount_due", "grand_total", "net", "direct_debit"})
_UNCOUNTABLE = frozenset({"other_start", "not_terms"})


class PaymentPeriod(NamedTuple):
    days: int
    span: Span
    plain: bool  # Nothing suggests that the days run from another date or earn a discount.


def find_payment_periods(layout: Layout) -> list[PaymentPeriod]:
    """Small print on later pages is left out: it applies to every sale, not just this one."""
    cells = layout.mentioning("days", "within", "at_once")
    return [
        terms
        for cell in cells
        if cell.page is layout.first_page or len(cell.words) < 14
        for terms in _periods_in(cell)
    ]


def _periods_in(cell: Cell) -> Iterator[PaymentPeriod]:
    for mention in cell.mentions:
        if "at_once" in mention.concepts:
            yield PaymentPeriod(0, Span(cell, mention.start, mention.end), plain=True)
    for count in _COUNT.finditer(cell.folded):
        if terms := _period_of_number(Span(cell, *count.span()), int(count[0])):
            yield terms


def _period_of_number(span: Span, days: int) -> PaymentPeriod | None:
    """The terms that a number stands for, as in "within 30 days" or "Net 30"."""
    cell = span.cell
    in_days = any("days" in found.concepts and 0 <= found.start - span.end <= 2 for found in cell.mentions)
    is_usual = days % 5 in (0, 2, 4)  # As 30, 7 and 14 are. Any other number after "net" is an amount.
    is_net = is_usual and _NET.search(cell.folded, max(span.start - 7, 0), span.start)
    if not (in_days or is_net):
        return None
    clause, concepts = _clause(span)
    is_labelled = "terms" in cell.concepts or any(
        "terms" in label.concepts for label in labels_of(cell.whole)
    )
    is_a_deadline = "within" in concepts and _is_about_paying(cell)
    if not (is_labelled or is_a_deadline or (is_net and len(cell.words) < 4)):
        return None
    earns_a_discount = "%" in clause or concepts & {"early_payment", "discount"}
    return PaymentPeriod(days, span, plain=not (cell.concepts & _UNCOUNTABLE or earns_a_discount))


def _is_about_paying(cell: Cell) -> bool:
    """Deliveries and complaints are due within some days too. The sentence may begin on the line above."""
    lines = [line for line in (cell, cell.close_above(0.8)) if line]
    phrases = [cell.text[found.start : found.end] for found in cell.mentions if "within" in found.concepts]
    payable_within = len(phrases) > 1 or " " in phrases[0]
    return len(cell.words) < 6 or payable_within or any(line.concepts & _PAYING for line in lines)


def _clause(span: Span) -> tuple[str, frozenset[str]]:
    text = span.cell.folded
    breaks = [0, *(match.end() for match in _CLAUSE_END.finditer(text)), len(text)]
    start, end = max(at for at in breaks if at <= span.start), min(at for at in breaks if at >= span.end)
    mentions = (found.concepts for found in span.cell.mentions if start <= found.start < end)
    return text[start:end], frozenset().union(*mentions)
