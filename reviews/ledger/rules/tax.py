"""Check that the tax which a ledger computes from an invoice's tax codes equals the invoice's tax."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from extraction.reading import TaxLine
from reviews.core import money
from reviews.core.text import fold

ROUNDING = 2  # In minor units. Each split adds one, because a ledger rounds each line.

_NO_TAX: list[str] = tomllib.loads(Path(__file__).with_name("tax_words.toml").read_text("utf-8"))["no_tax"]
_NUMBER = r"(?<![\d.,])(\d{1,2}(?:[.,]\d{1,4})?)(?!\d)"


@dataclass(frozen=True, slots=True)
class TaxRate:
    percent: Decimal
    is_a_guess: bool = False  # A bare number in the code, which counts only if the invoice agrees.
    is_cost: bool = False  # The tax is not reclaimed, so the ledger books it as part of the cost.


@dataclass(frozen=True, slots=True)
class TaxAllocation:
    amounts: tuple[Decimal, ...] = ()  # The tax of each split. They add up to the invoice's tax.
    problem: str = ""  # Why there are no amounts.
    is_known: bool = True  # False if the problem is only that a code's rate is not known.
    remark: str = ""


def parse_tax_rate(code: str, name: str = "") -> TaxRate | None:
    """Read the rate from text such as "20% (VAT on Expenses)", "No VAT", "Reverse charge (20%)" or "S20"."""
    text = fold(f"{code} {name}")
    words = " ".join(["", *re.findall(r"[^\W_]+", text), ""])
    if any(f" {phrase} " in words for phrase in _NO_TAX):
        return TaxRate(Decimal(0))
    for pattern, is_a_guess in ((rf"{_NUMBER} ?%", False), (_NUMBER, True)):
        if len(found := {Decimal(n.replace(",", ".")) for n in re.findall(pattern, text)}) == 1:
            return TaxRate(found.pop(), is_a_guess)
    return None


def allocate_tax(
    splits: Sequence[tuple[Decimal, str]],
    rates: Mapping[str, TaxRate | None],
    tax: Decimal | None,
    currency: str,
) -> TaxAllocation:
    """Share the invoice's `tax` among `splits`, which are amounts including tax, each with its tax code."""
    known = {code: rate for _, code in splits if (rate := rates.get(code))}
    if unknown := next((code for _, code in splits if code not in known), None):
        return TaxAllocation(problem=f"The rate of the tax code {unknown} is not known.", is_known=False)
    cent = money.from_minor(1, currency)
    amounts = [
        (amount * known[code].percent / (100 + known[code].percent)).quantize(cent, ROUND_HALF_UP)
        for amount, code in splits
    ]
    implied = sum(amounts, Decimal(0))
    gap, shown = (tax or 0) - implied, money.show(implied, currency)
    if gap > 0 and any(rate.is_cost for rate in known.values()):
        return TaxAllocation(tuple(amounts), remark=f"Tax of {money.show(gap, currency)} is booked as cost.")
    if not gap:
        return TaxAllocation(tuple(amounts))
    if tax and implied and abs(gap) <= cent * (ROUNDING + len(splits)):
        amounts[amounts.index(max(amounts))] += gap
        return TaxAllocation(tuple(amounts), remark=f"The ledger may round the tax to {shown}.")
    if guessed := next((code for code, rate in known.items() if rate.is_a_guess), None):
        shown += f" if {guessed} is {known[guessed].percent:f}%"
    stated = "states no tax" if tax is None else f"has {money.show(tax, currency)}"
    problem = (
        f"The coding ({', '.join(filter(None, known))}) gives tax of {shown}, but the document {stated}."
    )
    return TaxAllocation(problem=problem, is_known=not guessed)


def describe_rate_splits(taxes: Sequence[TaxLine], total: Decimal, currency: str) -> str:
    """Suggest how to split an invoice with several rates, if its tax lines add up to its total."""
    parts = [(abs(Decimal(line.net) + Decimal(line.tax)), line.rate) for line in taxes]
    if parts and (rest := total - sum(amount for amount, _ in parts)) > 0:
        parts.append((rest, "0"))
    if len(parts) < 2 or sum(amount for amount, _ in parts) != total:
        return ""
    return " and ".join(f"{money.show(amount, currency)} at {rate}%" for amount, rate in parts)
