"""Finds amounts that only restate others in a second currency, as a tax office may require."""

import re
from collections.abc import Sequence
from decimal import Decimal

from extraction.fields.amounts.figures import MoneyFigure
from extraction.fields.amounts.roles import TOTALS, Role
from extraction.fields.layout import Layout

_EXCHANGE_RATE = re.compile(r"(?<![\d.,])\d{1,5}[.,]\d{2,8}(?![.,]?\d| ?%)")
_RESTATED = frozenset({*TOTALS, Role.SUBTOTAL, Role.NET, Role.BASE, Role.TAX})
_MOST_RATES, _MOST_ORIGINALS = 6, 30


def find_conversions(figures: Sequence[MoneyFigure], layout: Layout) -> list[MoneyFigure]:
    """The invoice's own currency is that of its amount due, or else that of its first total."""
    sums = [figure for figure in figures if figure.role in _RESTATED]
    totals = [figure for figure in sums if figure.role in TOTALS and figure.wording.known]
    if not totals:
        return []
    lead = next((figure for figure in totals if figure.role is Role.AMOUNT_DUE), totals[0])
    own = next(filter(None, (currencies_of(f) for f in totals if f.cents == lead.cents)), frozenset())
    rates = _exchange_rates(layout)
    originals = [f for f in sums if (f.cents and currencies_of(f) <= own) or currencies_of(f) & own]

    def is_converted(figure: MoneyFigure) -> bool:
        named = currencies_of(figure)
        if named & own or figure.cents == lead.cents:
            return False
        if own and named and figure.role in _RESTATED:
            return True
        return any(
            abs(converted - figure.cents) <= 2 < abs(original.cents - figure.cents)
            for rate in rates
            for original in originals[:_MOST_ORIGINALS]
            if original.order < figure.order
            for converted in (original.cents * rate, original.cents / rate)
        )

    return list(filter(is_converted, figures))


def currencies_of(figure: MoneyFigure) -> frozenset[str]:
    """What the amount's own sign may mean, or else the code in its label or column heading."""
    if figure.currency:
        return frozenset(figure.currency.currencies)
    cell = figure.span.cell
    for label in (cell, figure.heading if figure.in_grid else cell.before, figure.heading):
        if label and len(label.signs) == 1 and len(label.words) < 7:
            sign = label.signs[0]
            text = label.text[sign.start : sign.end]
            if text == text.upper() and "/" not in text:  # "s/" is also the Spanish for "on".
                return frozenset(sign.currencies)
    return frozenset()


def _exchange_rates(layout: Layout) -> list[Decimal]:
    cells = (
        cell
        for cell in layout.cells
        if cell.has_digit
        and (
            ("=" in cell.text and len({sign.currencies for sign in cell.signs}) > 1)
            or any(near and "exchange_rate" in near.concepts for near in (cell, cell.before, cell.above))
        )
    )
    rates = (Decimal(rate.replace(",", ".")) for cell in cells for rate in _EXCHANGE_RATE.findall(cell.text))
    return [rate for rate in rates if rate not in (0, 1)][:_MOST_RATES]
