"""Checks that the rest of the page supports the currency, the total and the amount due."""

from collections.abc import Iterator, Sequence

from extraction.fields.amounts.analysis import AmountAnalysis, cents_of_lines, to_cents
from extraction.fields.amounts.roles import DEDUCTIONS, Role
from extraction.fields.choice import Candidate, FieldChoice
from extraction.fields.titles import FAINT, Title
from extraction.reading import Line

_PROOFS_OF_A_TOTAL = frozenset(
    {"net_plus_tax", "net_without_tax", "before_payments", "repeated", "in_code", "role:grand_total"}
)


def currency_doubts(best: Candidate, choice: FieldChoice) -> Iterator[str]:
    for rival, _ in choice.ranked:
        is_stated = "labelled" in rival.clues and "labelled" not in best.clues
        is_usual = rival.clues.get("share_of_amounts", 0.0) > 0.5
        if rival is not best and (is_stated or is_usual):
            yield f"Amounts are also given in {rival.value}."


def total_doubts(best: Candidate, analysis: AmountAnalysis, lines: Sequence[Line], tax: int) -> Iterator[str]:
    total = to_cents(best.value)
    if not total:
        yield "The total is zero, so it may be the balance after a payment."
    beyond_lines = total - cents_of_lines(lines)
    fits_the_lines = beyond_lines in (0, tax) if lines else "only_amount" in best.clues
    if not fits_the_lines and best.clues.keys().isdisjoint(_PROOFS_OF_A_TOTAL):
        yield "The total is printed only once, and no other amounts on the page add up to it."
    for figure in analysis.figures.with_role(Role.GRAND_TOTAL, Role.GROSS, Role.AMOUNT_DUE):
        is_explained = analysis.balances.get(figure.cents) == total or "net_plus_tax" in best.clues
        if figure.cents > total and figure.wording.known and not is_explained and "in_code" not in best.clues:
            yield f"A larger amount, {figure.span.text}, is labelled “{figure.wording.text}”."


def amount_due_doubts(
    best: Candidate, analysis: AmountAnalysis, titles: Sequence[Title], total: int
) -> Iterator[str]:
    due, figures = to_cents(best.value), analysis.figures
    for figure in figures.with_role(Role.AMOUNT_DUE):
        is_rival = figure.cents not in (due, total) and figure.span != best.span
        if is_rival and figure.wording.known and figure.ends_row:
            yield f"The amount due could also be {figure.span.text}, labelled “{figure.wording.text}”."
    if due != total:
        return
    if any(title.concept == "receipt" and title.weight >= FAINT for title in titles):
        yield "The amount due equals the total, although the document is a receipt."
    if any(figure.cents >= total for figure in figures.with_role(Role.TENDERED, *DEDUCTIONS)):
        yield "The amount due equals the total, although the document shows a payment."
