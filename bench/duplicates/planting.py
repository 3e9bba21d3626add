"""Seeded years of invented invoices: honest ones, many of which look alike, and planted duplicates."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import count
from random import Random

SUPPLIERS = 400
FORMATS = ("INV-{n:05}", "{n}", "RE-{d:%Y}-{n:04}", "{n}/{d:%Y}", "{d:%Y}{n:04}", "F{d:%y%m}-{n:04}", "A{n}")
ROUND_TOTALS = (5_000, 10_000, 25_000, 50_000, 100_000)


@dataclass(frozen=True, slots=True)
class Bill:
    supplier: int
    number: str
    issued: date
    total: int  # In cents.
    story: str
    kind: str = "invoice"


class Biller:
    """One supplier. Its counter also counts its other customers' invoices."""

    def __init__(self, supplier: int, rng: Random) -> None:
        self.supplier, self.rng = supplier, rng
        self.habit = rng.choices(list(self.HABITS), weights=(50, 12, 5, 6, 6, 6, 5, 5, 5))[0]
        self.format, self.step = rng.choice(FORMATS), rng.choice((1, 1, 3, 10, 40))
        self.counter, self.fee = rng.randint(100, 9000), rng.randint(50, 3000) * 100
        if self.habit in ("numbering restarts each year", "also counts from 1001"):
            self.format, self.counter, self.step = "{n}", 1000, 1

    def year(self, year: int) -> list[Bill]:
        if self.habit == "numbering restarts each year":
            self.counter = 1000
        return list(self.HABITS[self.habit](self, year))

    def _bill(self, day: date, total: int = 0, *, step: int = 0) -> Bill:
        self.counter += self.rng.randint(1, step or self.step)
        total = total or (
            self.rng.choice(ROUND_TOTALS) if self.rng.random() < 0.1 else self.rng.randint(1000, 900_000)
        )
        return Bill(self.supplier, self.format.format(n=self.counter, d=day), day, total, self.habit)

    def _days(self, year: int, most: int) -> list[date]:
        return sorted(
            date(year, 1, 1) + timedelta(self.rng.randrange(365))
            for _ in range(self.rng.randint(most // 4, most))
        )

    def _ordinary(self, year: int) -> Iterator[Bill]:
        return map(self._bill, self._days(year, 42))

    def _monthly(self, year: int) -> Iterator[Bill]:
        return (self._bill(date(year, month, 1), self.fee) for month in range(1, 13))

    def _weekly(self, year: int) -> Iterator[Bill]:
        return (self._bill(date(year, 1, 3) + timedelta(weeks=week), self.fee) for week in range(52))

    def _named_months(self, year: int) -> Iterator[Bill]:
        return (replace(bill, number=f"{bill.issued:%b-%Y}".upper()) for bill in self._monthly(year))

    def _batches(self, year: int) -> Iterator[Bill]:
        for day in self._days(year, 14):
            yield from (
                self._bill(day, self.fee, step=min(self.step, 10)) for _ in range(self.rng.randint(2, 5))
            )

    def _credited(self, year: int) -> Iterator[Bill]:
        for bill in map(self._bill, self._days(year, 20)):
            yield from (bill, replace(bill, kind="credit_note"))

    def _instalments(self, year: int) -> Iterator[Bill]:
        for bill in map(self._bill, self._days(year, 12)):
            for part, letter in enumerate("ABC"):
                yield replace(bill, number=bill.number + letter, issued=bill.issued + timedelta(30 * part))

    HABITS: dict[str, Callable[["Biller", int], Iterator[Bill]]] = {
        "ordinary": _ordinary,
        "monthly rent": _monthly,
        "weekly fee": _weekly,
        "same-day batch of one amount": _batches,
        "invoice and its credit note": _credited,
        "also counts from 1001": _ordinary,
        "numbering restarts each year": _ordinary,
        "months as numbers": _named_months,
        "instalments A, B, C": _instalments,
    }


def years(first: int, rng: Random) -> Iterator[list[Bill]]:
    trades = [Biller(supplier, rng) for supplier in range(SUPPLIERS)]
    for year in count(first):
        yield sorted((bill for trade in trades for bill in trade.year(year)), key=lambda bill: bill.issued)


def _transposed(number: str, rng: Random) -> str:
    places = [m.start() for m in re.finditer(r"(\d)(?=\d)(?!\1)", number)]
    at = rng.choice(places) if places else None
    return number if at is None else number[:at] + number[at + 1] + number[at] + number[at + 2 :]


def _miskeyed(number: str, rng: Random) -> str:
    at = rng.choice([match.start() for match in re.finditer(r"\d", number)])
    return number[:at] + rng.choice("0123456789") + number[at + 1 :]


def _zeros(number: str, rng: Random) -> str:
    stripped = re.sub(r"(?<!\d)0+(?=\d)", "", number)
    return stripped if stripped != number else re.sub(r"(?=\d)", "00", number, count=1)


def _punctuated(number: str, rng: Random) -> str:
    return (
        re.sub(r"\W", rng.choice(("", ".")), number)
        if re.search(r"\W", number)
        else f"{number[:-3]}-{number[-3:]}"
    )


def _prefixed(number: str, rng: Random) -> str:
    return re.sub(r"^[A-Z]+-?", "", number) if number[0].isalpha() else rng.choice(("INV", "No. ")) + number


RENUMBERINGS: dict[str, Callable[[str, Random], str]] = {
    "prefix added or dropped": _prefixed,
    "leading zeros": _zeros,
    "punctuation": _punctuated,
    "two digits swapped": _transposed,
    "O for 0": lambda number, rng: number.replace("0", "O", rng.randint(1, 2)),
    "trailing letter": lambda number, rng: number + rng.choice(("A", "R", "-C")),
    "one digit changed": _miskeyed,
    "another sort of number": lambda number, rng: f"ST/{rng.randint(10, 99)}/{rng.randint(10, 99)}/7",
}
PAID = "paid before, imported"
PATTERNS = (
    "same details",
    "same details, other date",
    PAID,
    "other total",
    "other supplier record",
    *RENUMBERINGS,
)
HARDER = ("one digit changed", "another sort of number")  # Measured, but outside the target.
_KEEP_THE_DATE = ("same details", "other supplier record", *HARDER)


def plant(pattern: str, original: Bill, rng: Random) -> Bill | None:
    """Where the pattern allows, half of the copies bear a later date. None if it does not fit the bill."""
    is_redated = pattern.endswith("other date") or (pattern not in _KEEP_THE_DATE and rng.random() < 0.5)
    copy = replace(
        original, story=pattern, issued=original.issued + timedelta(rng.randint(1, 60) * is_redated)
    )
    if pattern == "other total":
        return replace(copy, total=round(copy.total * rng.choice((1.2, 1 / 1.2, 1.02, 10))))
    if pattern == "other supplier record":
        return replace(copy, supplier=copy.supplier + SUPPLIERS)
    if pattern in RENUMBERINGS:
        number = RENUMBERINGS[pattern](copy.number, rng)
        return None if number == copy.number else replace(copy, number=number)
    return copy
