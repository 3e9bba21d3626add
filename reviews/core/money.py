"""Exact conversion between decimal amounts and the integer minor units that are stored."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from babel.numbers import is_currency

MAX_AMOUNT = Decimal(10) ** 12

# From ISO 4217. Locale data changes its digits between releases, which would rescale stored amounts.
UNUSUAL_DIGITS = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF".split(),
    3: "BHD IQD JOD KWD LYD OMR TND".split(),
    4: "CLF UYW".split(),
}
_DIGITS = {code: places for places, codes in UNUSUAL_DIGITS.items() for code in codes}


def is_known_currency(code: str) -> bool:
    return is_currency(code)


def digits(currency: str) -> int:
    return _DIGITS.get(currency, 2)


def fits(amount: Decimal, currency: str) -> bool:
    """Whether the amount can be stored in this currency without rounding."""
    return (
        amount.is_finite() and -MAX_AMOUNT < amount < MAX_AMOUNT and amount == round(amount, digits(currency))
    )


def to_minor(amount: Decimal, currency: str) -> int:
    if not fits(amount, currency):
        raise ValueError(f"The amount cannot be expressed in {currency or 'two decimals'}.")
    return int(amount.scaleb(digits(currency)))


def from_minor(minor: int, currency: str) -> Decimal:
    return Decimal(minor).scaleb(-digits(currency))


def show(amount: Decimal, currency: str) -> str:
    return f"{amount:,.{digits(currency)}f} {currency}".rstrip()


def sum_by_currency(amounts: Iterable[tuple[str, Decimal]]) -> list[tuple[str, Decimal]]:
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for currency, amount in amounts:
        sums[currency] += amount
    return sorted(sums.items())
