"""Candidates for what is left to pay, and the signs that an invoice has been paid already."""

from dataclasses import replace
from itertools import dropwhile

from extraction.fields.amounts.figures import Figure
from extraction.fields.amounts.roles import Role
from extraction.fields.amounts.summary import DEDUCTIONS, Summary
from extraction.fields.amounts.sums import TOTALS
from extraction.fields.cells import Span
from extraction.fields.choice import Candidate, present
from extraction.fields.layout import Layout
from extraction.reading import Kind
from extraction.values.text import has_words

_DOUBTS = {
    "unexplained": "It differs from the total, and no payment or earlier balance explains why.",
    "maybe_discounted": "Something is taken off the total, which may be a payment or a discount.",
    "with_earlier_balance": "It includes an earlier balance, which may have been paid already.",
    "beyond_total": "It is more than the total.",
    "total_despite_payment": "It equals the total, although the document shows a payment.",
    "total_though_paid": "It equals the total, although the document says that it has been paid.",
}


def amount_due_candidates(summary: Summary, total: int | None, kind: Kind) -> list[Candidate]:
    with_role = summary.figures.with_role
    earlier = {0, *(figure.cents for figure in with_role(Role.PREVIOUS))}
    shows_payment = any(paid.cents not in earlier and paid.wording.pure for paid in with_role(*DEDUCTIONS))
    total_is_due = total is not None and Role.AMOUNT_DUE in summary.roles[total]
    is_taxed = total is not None and Role.GROSS in summary.roles[total]
    is_taxed = is_taxed or any(found.tax and found.total == total for found in summary.sums)
    candidates = []
    for figure in summary.beyond_items:
        change = figure.cents - (total or 0)
        explained = total is not None and summary.balances.get(figure.cents) == total
        less_something = change < 0 and figure.role is Role.AMOUNT_DUE and -change in summary.printings
        clues = present(
            is_total=not change,
            total_despite_payment=not change and shows_payment,
            total_though_paid=not change and summary.layout.concepts["already_paid"],
            after_payments=explained and change < 0,
            with_earlier_balance=explained and change > 0 and not total_is_due,
            beyond_total=change > 0,
            less_something=less_something and not explained,
            # No discount takes the whole total, and none comes after the tax.
            maybe_discounted=less_something and not explained and figure.cents and not is_taxed,
            unexplained=change and not explained and not less_something,
            in_code=figure.cents in summary.in_codes,
        )
        candidates.append(_with_doubt(summary.candidate(figure, clues), figure, kind))
    return candidates


def find_full_payment(summary: Summary, total: int) -> Span | None:
    """A payment comes after the total. Before it, "Deposit" is what the invoice is for."""
    same = (figure for figure in summary.beyond_items if figure.cents == total)
    after_total = dropwhile(lambda figure: figure.role not in TOTALS, same)
    return next((paid.span for paid in after_total if paid.role is Role.PAID and paid.wording.pure), None)


def find_paid_stamp(layout: Layout) -> Span | None:
    """The word "paid" on its own or as a status, but not as the label of an amount."""
    stamps = (cell for cell in layout.asides if "paid_stamp" in cell.concepts)
    for cell in (*layout.mentioning("paid_stamp"), *stamps):
        stamp = cell.mentions[-1]
        lead, rest = cell.text[: stamp.start].strip(" *"), cell.text[stamp.end :]
        if "paid_stamp" not in stamp.concepts or has_words(rest) or (lead and not lead.endswith(":")):
            continue
        is_a_label = ":" in rest or any(near and near.has_digit for near in (cell.after, cell.close_below()))
        if layout.prominence(cell) > 0.5 or not is_a_label:
            return Span(cell, stamp.start, stamp.end)
    return None


def _with_doubt(candidate: Candidate, figure: Figure, kind: Kind) -> Candidate:
    if figure.negative and figure.cents and kind is Kind.INVOICE:
        value = f"-{candidate.value}"
        return replace(candidate, value=value, key=value, doubt="It is negative, so the supplier may owe it.")
    candidate.doubt = next((doubt for clue, doubt in _DOUBTS.items() if clue in candidate.clues), "")
    return candidate
