"""Finds tables of net and tax for each rate, by their arithmetic and not by their headings."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import permutations
from typing import NamedTuple

from extraction.fields.amounts.figures import MoneyFigure
from extraction.fields.amounts.roles import Role
from extraction.fields.amounts.rows import AmountRow, AmountRows, is_share
from extraction.values.amounts import parse_amount

_NO_TAX = frozenset({Role.DISCOUNT, Role.EARLY_PAYMENT, Role.WITHHELD, Role.PAID, Role.MEASURE})
_HIGHEST_RATE = 30
_LAST_COLUMNS = 5


class RateRow(NamedTuple):
    rate: Decimal
    net: int  # Cents. It is not printed on a row that gives only the tax and the gross.
    tax: MoneyFigure
    row: AmountRow


def find_rate_grids(rows: AmountRows) -> list[list[RateRow]]:
    """The rows of one grid follow each other, and their taxes stand in one column."""
    grids: list[list[RateRow]] = []
    for found in filter(None, map(_rate_row, rows.all)):
        if grids and _continues(grids[-1][-1], found):
            grids[-1].append(found)
        else:
            grids.append([found])
    return [grid for grid in grids if any(found.tax.cents for found in grid)]


def is_tax_on(tax: int, net: int, rate: Decimal) -> bool:
    """Tax that was rounded line by line may be out by a few cents."""
    return is_share(tax, net, rate, min(2 + tax // 2000, 10)) if rate else not tax


def _rate_row(row: AmountRow) -> RateRow | None:
    if len(row.figures) < 2:
        return None
    figures = row.figures[-_LAST_COLUMNS:]
    amounts = {figure.cents for figure in figures}
    pairs = [(base, tax) for base, tax in permutations(figures[::-1], 2) if base.cents > tax.cents]
    for rate in _rates(row):
        for base, tax in pairs:
            is_discount = base.cents - tax.cents in amounts and base.cents + tax.cents not in amounts
            if tax.role in _NO_TAX or (not rate and base.order > tax.order):
                continue
            if is_tax_on(tax.cents, base.cents, rate) and not is_discount:
                return RateRow(rate, base.cents, tax, row)
            if tax.role is Role.TAX and is_tax_on(tax.cents, base.cents - tax.cents, rate):
                return RateRow(rate, base.cents - tax.cents, tax, row)
    return None


def _rates(row: AmountRow) -> Iterator[Decimal]:
    """Under a heading such as "VAT %" a rate is a bare number, and an exempt row has none."""
    yield from row.percentages[:_LAST_COLUMNS]
    if not row.percentages and any(figure.role is Role.TAX for figure in row.figures):
        taxes = {figure.span.cell for figure in row.figures if figure.role is Role.TAX and figure.ends_row}
        taxes |= {figure.span.cell for figure in row.figures[-2:-1] if row.gross}
        cells = (cell for cell in row.cells[-_LAST_COLUMNS:] if len(cell.text) < 6 and cell not in taxes)
        numbers = (parse_amount(cell.text) for cell in cells)
        yield from (number for number in numbers if number and 0 < number <= _HIGHEST_RATE)
        yield Decimal(0)


def _continues(last: RateRow, following: RateRow) -> bool:
    upper, lower = last.tax.span.cell, following.tax.span.cell
    is_near = lower.page is upper.page and lower.top - upper.bottom < 4 * lower.height
    return is_near and lower.lines_up_with(upper)
