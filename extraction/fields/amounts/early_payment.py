"""Recognises amounts that apply only if the invoice is paid early or late."""

from collections.abc import Collection
from decimal import Decimal

from extraction.fields.amounts.figures import MoneyFigure
from extraction.fields.amounts.roles import DEDUCTIONS, Role
from extraction.fields.amounts.rows import AmountRow, is_share, percentages

_USUAL_RATES = [Decimal(halves) / 2 for halves in range(1, 21)]
_HIGHEST_UNNAMED_RATE = 3  # A larger share that is taken off in unknown words may well be a retention.


def depends_on_payment_day(figure: MoneyFigure, row: AmountRow) -> bool:
    """True if the label says so, or a small percentage has a deadline."""
    if figure.role is Role.EARLY_PAYMENT or row.label.concepts & {"early_payment", "late_fee"}:
        return not (figure.role is Role.AMOUNT_DUE and figure.wording.known and figure is row.figures[0])
    if figure.role in (*DEDUCTIONS, Role.TAX):
        return False
    cells = [row.label, *filter(None, [row.label.before])]
    if not any(cell.dates or "days" in cell.concepts for cell in cells):
        return False
    rates = _rates(row)
    is_a_discount = "discount" in row.label.concepts and not figure.negative
    return any(rate and (is_a_discount or rate <= _HIGHEST_UNNAMED_RATE) for rate in rates)


def fits_a_percentage(figure: MoneyFigure, row: AmountRow, total: int, bases: Collection[int]) -> bool:
    """Whether the amount is a percentage of one of `bases`, or the total with such a percentage off or on."""
    above = row.label.close_above()
    rates = [*_rates(row), *(percentages(above) if above else ())] or _USUAL_RATES
    parts = {figure.cents, *(abs(whole - figure.cents) for whole in (total, *bases))}
    return any(is_share(part, base, rate, 2) for part in parts for base in bases for rate in rates if rate)


def _rates(row: AmountRow) -> list[Decimal]:
    """In a table of terms, the percentage may stand before the date."""
    return [*row.percentages, *(percentages(row.label.before) if row.label.before else ())]
