"""The ways in which a document's amounts explain each other: net + tax + charges - discounts = total."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, islice, product

from extraction.fields.amounts.figures import Figure, Figures
from extraction.fields.amounts.roles import Role
from extraction.fields.layout import Layout

TOLERANCE = 2  # Cents by which rounding may put a sum out.
TOTALS = (Role.TOTAL, Role.GRAND_TOTAL, Role.GROSS, Role.CURRENT, Role.AMOUNT_DUE)
_NETS = (Role.SUBTOTAL, Role.NET, Role.BASE, Role.TOTAL, Role.GROSS, Role.GRAND_TOTAL, Role.AMOUNT)
_SIGNS = {
    Role.DISCOUNT: (-1,),
    Role.WITHHELD: (-1,),
    Role.CHARGE: (1, -1),
    Role.ROUNDING: (1, -1),
    Role.EARLY_PAYMENT: (-1,),
}
_PERCENTAGE = re.compile(r"(?<![\d.,])(\d{1,2}(?:[.,]\d{1,3})?) ?%")
# These bound the search on any document.
_MOST_FIGURES, _MOST_TAXES, _MOST_ADJUSTMENTS, _MOST_RATES = 14, 6, 5, 200


@dataclass(frozen=True, slots=True)
class Sum:
    total: int  # Cents, like the others.
    net: Figure
    taxes: tuple[Figure, ...] = ()
    adjustment: int = 0
    steps: int = 0  # Each further term makes a coincidence likelier.

    @property
    def tax(self) -> int:
        return sum(figure.cents for figure in self.taxes)


def find_sums(figures: Figures, layout: Layout) -> list[Sum]:
    """Every explanation of a possible total, the simplest first."""
    unnamed = [figure for figure in figures.with_role(Role.NONE, Role.AMOUNT) if figure.ends_row]
    totals = (
        _distinct(figures.with_role(*TOTALS))
        + _distinct(figures.with_role(Role.NET))[-1:]
        + _distinct(unnamed)[-5:]
    )
    nets = _distinct(figures.with_role(*_NETS), by_role=True) + _distinct(unnamed)[-5:]
    sums = [*_labelled_sums(figures, totals, nets), *_sums_by_rate(figures, layout)]
    return sorted(sums, key=lambda found: (not found.tax, found.steps))


def _labelled_sums(figures: Figures, totals: Sequence[Figure], nets: Sequence[Figure]) -> Iterator[Sum]:
    taxes, adjustments = _tax_sums(figures), _adjustments(figures)
    for net in nets:
        for total in totals:
            for adjustment, steps in adjustments.items():
                gap = total.cents - net.cents - adjustment
                if (
                    gap == 0
                    and total.role is not Role.NET
                    and net is not total
                    and net.cents
                    and (adjustment or net.role is not total.role)
                ):
                    yield Sum(total.cents, net, (), adjustment, steps)
                elif gap > TOLERANCE and gap < net.cents + adjustment and (found := taxes.get(gap)):
                    inexact = gap != sum(figure.cents for figure in found)
                    yield Sum(total.cents, net, found, adjustment, steps + len(found) // 2 + inexact)


def _tax_sums(figures: Figures) -> dict[int, tuple[Figure, ...]]:
    """The fewest amounts of tax that make up each sum, give or take the tolerance."""
    taxes = {
        (figure.cents, figure.wording.text): figure for figure in figures.with_role(Role.TAX) if figure.cents
    }
    parts = list(taxes.values())[-_MOST_TAXES:]
    groups: list[tuple[Figure, ...]] = [(figure,) for figure in taxes.values()]
    groups += [group for size in range(2, len(parts) + 1) for group in combinations(parts, size)]
    sums: dict[int, tuple[Figure, ...]] = {}
    for error in sorted(range(-TOLERANCE, TOLERANCE + 1), key=abs):
        for group in groups:
            sums.setdefault(sum(figure.cents for figure in group) + error, group)
    return sums


def _adjustments(figures: Figures) -> dict[int, int]:
    """What the stated discounts and charges can come to, and with how few of them."""
    stated = [
        figure
        for figure in figures.all
        if figure.ends_row and figure.cents and (figure.role in _SIGNS or _is_amid_totals(figure))
    ]
    reachable = {0: 0}
    for figure in _distinct(stated, by_role=True)[-_MOST_ADJUSTMENTS:]:
        signs = (-1,) if figure.negative and figure.role is Role.NONE else _SIGNS.get(figure.role, (1, -1))
        for so_far, steps in list(reachable.items()):
            for sign in signs:
                reachable.setdefault(so_far + sign * figure.cents, steps + 1)
    return reachable


def _is_amid_totals(figure: Figure) -> bool:
    """Whether an amount with an unknown label stands just under a subtotal or a tax."""
    above = figure.span.cell.close_above(2)
    label = above and (above.before or above)
    named = (
        label
        and label.concepts & {"subtotal", "net", "tax", "discount", "charge"}
        and not label.concepts & {"column"}
    )
    return figure.role in (Role.NONE, Role.ITEM, Role.AMOUNT) and bool(named) and not figure.in_grid


def untotalled_sum(figures: Figures, layout: Layout) -> Sum | None:
    """A tax that is a printed percentage of some amount, although the two are nowhere added up."""
    rates, printed = _rates(layout), {figure.cents for figure in figures.all}
    taxes = _distinct([figure for figure in figures.with_role(Role.TAX) if figure.cents])
    nets = _distinct(figures.with_role(*_NETS, Role.NONE))
    for net, tax in product(nets, taxes if len(taxes) == 1 else ()):
        if _is_a_rate_of(net, tax, rates) and not any(
            abs(net.cents + tax.cents - other) <= 100 for other in printed - {net.cents}
        ):
            return Sum(net.cents + tax.cents, net, (tax,))
    return None


def _rates(layout: Layout) -> set[Decimal]:
    printed = (rate for cell in layout.cells if "%" in cell.text for rate in _PERCENTAGE.findall(cell.text))
    return {Decimal(rate.replace(",", ".")) for rate in islice(printed, _MOST_RATES)}


def _is_a_rate_of(net: Figure, tax: Figure, rates: set[Decimal]) -> bool:
    return any(abs(net.cents * rate / 100 - tax.cents) <= 1 for rate in rates)


def _sums_by_rate(figures: Figures, layout: Layout) -> Iterator[Sum]:
    """Where the labels are unknown, a tax still shows itself: it is a printed percentage of the net."""
    loose = _distinct([f for f in figures.all if f.role not in (Role.ITEM, Role.MEASURE) and f.cents])
    rates, printed = _rates(layout), {figure.cents for figure in loose}
    unnamed = [figure for figure in loose if figure.role in (Role.NONE, Role.AMOUNT, Role.TOTAL)]
    for net, tax in product(loose, unnamed):
        if net.cents + tax.cents in printed and _is_a_rate_of(net, tax, rates):
            yield Sum(net.cents + tax.cents, net, (tax,), steps=1)


def _distinct(figures: Sequence[Figure], *, by_role: bool = False) -> list[Figure]:
    """One figure for each amount; of too many, those that open and close the document."""
    distinct = list({(figure.cents, by_role and figure.role): figure for figure in figures}.values())
    return distinct if len(distinct) <= _MOST_FIGURES else distinct[:4] + distinct[4 - _MOST_FIGURES :]
