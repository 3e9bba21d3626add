"""Tells from its wording whether a row sums up a table or belongs to it."""

from enum import Enum, auto

from extraction.document import Box
from extraction.fields.lines.rows import Row
from extraction.fields.lines.vocabulary import Term, meanings

_SUMMING = {Term.TAX, Term.PAYMENT, Term.NET, Term.GROSS}
_SUPPORTING = {Term.FILLER, Term.AMOUNT, Term.SUM, Term.PRICE, Term.TOTAL, Term.CARRIED}
_EXTRA = {Term.CHARGE, Term.DISCOUNT}


class Label(Enum):
    ITEM = auto()
    EXTRA = auto()  # A charge or discount: a line inside the table, but not among the totals.
    UNCLEAR = auto()  # "Total care kit" or "Tax return": a line, unless it stands or adds up like a total.
    TOTAL = auto()  # Also tax and payments.
    CARRIED = auto()


def label_of(row: Row, amount: Box) -> Label:
    """The nearest words decide, because notes and bank details often stand beside the totals."""
    cells = [cell for cell in row.cells if cell.is_prose and cell.box.left < amount.left]
    cells = [cell for cell in cells if not cell.has_own_value or cell.box.right > amount.left]
    prices = {figure.box.left for figure in row.figures if figure.is_money}
    cells = [cell for cell in cells if cell.box.left not in prices] or cells
    labels = (_label(cell.text) for cell in reversed(cells[-2:]))
    return next((label for label in labels if label is not Label.ITEM), Label.ITEM)


def _label(text: str) -> Label:
    words = meanings(text)
    terms: set[Term] = set().union(*words)
    known = sum(bool(word & (_SUMMING | _SUPPORTING | _EXTRA)) for word in words)
    if Term.CARRIED in terms and 2 * known > len(words):
        return Label.CARRIED
    if Term.TOTAL in terms and 2 * known >= len(words):
        return Label.TOTAL
    if terms & _EXTRA and (2 * known >= len(words) or words[0] & _EXTRA):
        return Label.EXTRA
    if terms & _SUMMING and 2 * known > len(words):
        return Label.TOTAL
    return Label.UNCLEAR if terms & {Term.TOTAL, Term.TAX, Term.SUM, Term.CARRIED} else Label.ITEM
