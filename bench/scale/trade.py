"""Seeded, invented suppliers, and the numbers, amounts and words of their invoices."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate, product
from random import Random
from typing import Any

from stdnum import iban

from reviews.core.text import fold, name_key, number_key

INVOICES_PER_SUPPLIER = 50
_SYLLABLES = "bar cor den fal gim har jun kel lom mar nor pel quin ros sten tam ul ven wick yor".split()
_TRADES = "Paper Tools Logistics Foods Energy Software Cleaning Packaging Motors Print".split()
_SMALL_PRINT = (
    "bill to harbour lane bakery ltd 4 harbour lane bristol bs1 4qa description quantity unit price amount "
    "payment is due within 30 days. please quote the invoice number with your payment. thank you."
)


@dataclass(frozen=True)
class Firm:
    name: str
    iban: str
    currency: str
    address: str


class Trade:
    """By Zipf's law, a few suppliers send many of the invoices, and a few goods are on many of them."""

    def __init__(self, invoices: int) -> None:
        self.rng = rng = Random(8)
        words = ["".join(parts) for parts in product(_SYLLABLES, repeat=3)]
        rng.shuffle(words)
        self.goods = [word[::-1] for word in words]
        self.firms = [self._firm(word) for word in words[: max(invoices // INVOICES_PER_SUPPLIER, 20)]]
        self._weights = list(accumulate(1 / (rank + 2) for rank in range(len(words))))
        self._firm_weights = self._weights[: len(self.firms)]
        self._counters = [rng.randrange(1000, 90_000) for _ in self.firms]

    def _firm(self, word: str) -> Firm:
        rng = self.rng
        account = f"37040044{rng.randrange(10**10):010}"
        return Firm(
            name=f"{word.title()} {rng.choice(_TRADES)} Ltd",
            iban=f"DE{iban.calc_check_digits(f'DE00{account}')}{account}",
            currency=rng.choices(("EUR", "USD", "GBP"), (8, 1, 1))[0],
            address=f"{rng.randint(1, 99)} {rng.choice(_SYLLABLES)}ton road tel {rng.randrange(10**9):010}",
        )

    def invoice(self, received: date) -> dict[str, Any]:
        rng = self.rng
        (index,) = rng.choices(range(len(self.firms)), cum_weights=self._firm_weights)
        firm = self.firms[index]
        self._counters[index] += rng.randint(11, 99)
        number = f"{firm.name[:3].upper()}-{self._counters[index]:06}"
        issued = received - timedelta(rng.randrange(6))
        due, net = issued + timedelta(rng.choice((14, 30, 30, 60))), 5 * int(rng.lognormvariate(9, 1.2) + 200)
        minor = {"subtotal": net, "tax": net // 5, "total": net + net // 5}
        amounts = {name: Decimal(value).scaleb(-2) for name, value in minor.items()}
        goods = rng.choices(self.goods, cum_weights=self._weights, k=3 * rng.randint(1, 6))
        lines = (
            f"{' '.join(goods[n : n + 3])} {n + 1} {net / (n + 101):.2f}" for n in range(0, len(goods), 3)
        )
        sums = " ".join(f"{name} {amount:,}" for name, amount in amounts.items())
        head = f"{firm.name} {firm.address} invoice {number} date {issued} due {due} order PO-7731"
        return {
            **amounts,
            **{f"{name}_minor": value for name, value in minor.items()},
            "firm": index,
            "name": firm.name,
            "name_key": name_key(firm.name),
            "iban": firm.iban,
            "spaced_iban": iban.format(firm.iban),
            "currency": firm.currency,
            "number": number,
            "number_key": number_key(number),
            "issued": str(issued),
            "due": str(due),
            "text": f"{fold(head)} {' '.join(lines)} {sums} iban {firm.iban.lower()} {_SMALL_PRINT}",
        }
