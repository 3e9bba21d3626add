"""Looks for a quantity and a price that explain a line's amount."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations

from extraction.fields.lines.figures import Figure

_MOST_FACTORS = 6  # The figures nearest to the amount; this bounds the work for a row.
_CENT = Decimal("0.01")
_PER_HUNDRED = Decimal("0.01")


@dataclass(frozen=True, slots=True)
class Product:
    quantity: Figure
    price: Figure
    adjusted: bool = False  # It takes a discount, tax or a price per hundred to arrive at the amount.


def explain(amount: Figure, figures: Sequence[Figure], rates: Collection[Figure]) -> Product | None:
    """Quantity times price, as it is or after a discount or tax that stands in the same row.

    `rates` are those of the figures that are known to be a discount or tax.
    """
    others = [figure for figure in figures if figure.box.right <= amount.box.left][-_MOST_FACTORS:]
    factors = [figure for figure in others if not figure.percent and figure not in rates]
    pairs = [
        Product(quantity, price)
        for quantity, price in permutations(reversed(factors), 2)
        if quantity.value and _reads_as(quantity, price)
    ]
    wanted = abs(amount.value)
    for pair in pairs:
        if abs(abs(pair.quantity.value * pair.price.value) - wanted) <= _leeway(pair):
            return pair
    for pair in pairs if wanted else ():
        extras = [figure for figure in others if figure is not pair.quantity and figure is not pair.price]
        if any(abs(value - wanted) <= 2 * _CENT for value in _adjusted(pair, extras)):
            return Product(pair.quantity, pair.price, adjusted=True)
    return None


def _reads_as(quantity: Figure, price: Figure) -> bool:
    """Of two factors the price looks more like money, or else comes second."""
    return _priciness(price) > _priciness(quantity)


def _priciness(figure: Figure) -> tuple[bool, bool, bool, float]:
    return figure.has_currency, not figure.has_unit, figure.is_money, figure.box.left


def _leeway(pair: Product) -> Decimal:
    """A printed price is rounded, and the quantity multiplies the difference."""
    quantity, price = abs(pair.quantity.value), abs(pair.price.value)
    return _CENT + min(quantity * _CENT / 2, quantity * price / 200)


def _adjusted(pair: Product, extras: list[Figure]) -> Iterator[Decimal]:
    product = abs(pair.quantity.value * pair.price.value)
    if pair.price.is_money and abs(pair.quantity.value) > 1:
        yield product * _PER_HUNDRED
    for extra in (abs(figure.value) for figure in extras):
        yield from (product - extra, product + extra)
        if extra < 100:
            yield from (product * (100 - extra) / 100, product * (100 + extra) / 100)
