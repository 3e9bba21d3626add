"""Finds columns of amounts that add up to a known amount, as on a bill's detail pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from extraction.fields.amounts.figures import MoneyFigure
from extraction.fields.amounts.roles import DEDUCTIONS, TOTALS, Role

_COLUMN_WIDTH = 8  # Points by which the edges of one column's amounts may differ.
_MOST_TARGETS = 60


@dataclass(frozen=True, slots=True)
class _NestedAmount:
    figure: MoneyFigure
    parts: Sequence["_NestedAmount"] = ()  # The amounts above, if this one is their sum.


def find_breakdowns(figures: Sequence[MoneyFigure], known: Set[int]) -> Iterator[list[MoneyFigure]]:
    """Each group that adds up to one of the `known` amounts, with the parts of its subtotals."""
    targets = sorted(known - {0})[-_MOST_TARGETS:]
    for column in _columns(figures):
        entries = _nest_subtotals(column)
        unvisited = list(entries)
        while unvisited:
            entry = unvisited.pop()
            if entry.parts and entry.figure.cents in known:
                yield _flattened(entry.parts)
            else:
                unvisited += entry.parts
        starts, running, used = {0: 0}, 0, 0
        for index, entry in enumerate(entries, 1):
            running += _signed_cents(entry.figure)
            found = (starts.get(running - sign * target, -1) for target in targets for sign in (1, -1))
            if (start := next((at for at in found if used <= at < index - 1), None)) is not None:
                yield _flattened(entries[start:index])
                used = index
            starts[running] = index


def _columns(figures: Sequence[MoneyFigure]) -> Iterator[list[MoneyFigure]]:
    """Amounts are set flush right or flush left. A column runs on over the pages."""
    for edge in ("right", "left"):
        columns: defaultdict[float, list[MoneyFigure]] = defaultdict(list)
        start = -float(_COLUMN_WIDTH)
        closing = (figure for figure in figures if figure.cents and figure.ends_row)
        for figure in sorted(closing, key=lambda figure: getattr(figure.span.cell, edge)):
            position = getattr(figure.span.cell, edge)
            start = start if position - start < _COLUMN_WIDTH else position
            columns[start].append(figure)
        yield from (sorted(column, key=lambda figure: figure.order) for column in columns.values())


def _nest_subtotals(column: Sequence[MoneyFigure]) -> list[_NestedAmount]:
    """An amount that is the sum of those right above it takes their place."""
    entries: list[_NestedAmount] = []
    sums, starts = [0], {0: 0}  # The sum before each entry, and the entry before which each sum stands.
    for figure in column:
        start = starts.get(sums[-1] - _signed_cents(figure), len(entries))
        fewest = 1 if figure.role in (*TOTALS, Role.SUBTOTAL, Role.NET) else 2
        is_sum = start <= len(entries) - fewest and sums[start] == sums[-1] - _signed_cents(figure)
        start = start if is_sum else len(entries)
        entries[start:] = [_NestedAmount(figure, entries[start:])]
        sums[start + 1 :] = [sums[start] + _signed_cents(figure)]
        starts[sums[-1]] = len(entries)
    return entries


def _flattened(entries: Sequence[_NestedAmount]) -> list[MoneyFigure]:
    found = list(entries)
    for entry in found:
        found += entry.parts
    return [entry.figure for entry in found]


def _signed_cents(figure: MoneyFigure) -> int:
    return -figure.cents if figure.negative or figure.role in (*DEDUCTIONS, Role.DISCOUNT) else figure.cents
