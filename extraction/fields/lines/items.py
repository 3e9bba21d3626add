"""Separates a column's items from its totals, and scores each run of items as the invoice's lines."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import accumulate, pairwise
from math import log2

from extraction.fields.lines.columns import AMOUNTS, AmountColumn, AmountEntry
from extraction.fields.lines.headings import ColumnRole, RowKind

_INDENTED = 0.15  # Of the page's width: how far to the right of the items the totals' labels begin.
_ROUNDING = Decimal("0.02")
_FAR_APART = 8  # Heights of a row, with no text between.
_CLOSING_TOTALS = 4  # How many of the totals under a run may be its sum.

# The weights of the evidence. A sum of several lines is rarely met by chance; one amount often is.
_SUMS_TO_TARGET, _SUMS_TO_TOTAL_BELOW, _SUMS_TO_ANY_TOTAL, _ONE_LINE = 6.0, 4.5, 3.5, 0.5
_OPENS_TABLE, _CUTS_TABLE, _LENGTH = 2.5, -2.5, 1.0
_MULTIPLIES, _ADJUSTED = 3.0, -0.5
_NOT_MONEY, _IN_PROSE, _AMONG_TOTALS, _BESIDE_NET = -2.5, -2.0, -3.0, -1.0
_HEADED = {
    ColumnRole.AMOUNT: 2.0,
    ColumnRole.GROSS: 1.5,
    ColumnRole.PRICE: 0.5,
    ColumnRole.UNKNOWN: 0.0,
    ColumnRole.DESCRIPTION: -1.0,
    ColumnRole.OTHER: -1.0,
    ColumnRole.QUANTITY: -2.0,
    ColumnRole.DISCOUNT: -3.0,
    ColumnRole.TAX: -3.0,
}


@dataclass(slots=True)
class TableItem:
    entry: AmountEntry
    totals: list[AmountEntry] = field(default_factory=list)  # Between this item and the next.

    @property
    def closes(self) -> bool:
        return any(total.label is not RowKind.CARRIED for total in self.totals)


def find_items(column: AmountColumn, targets: Collection[Decimal]) -> list[TableItem]:
    items: list[TableItem] = []
    section = table = Decimal(0)
    for entry in column:
        last = items[-1] if items else None
        if entry.opens_table and (not last or last.closes):
            table = section = Decimal(0)
        if _is_item(entry, last) and not (last and _repeats_sum(entry, last, {section, table}, targets)):
            items.append(TableItem(entry))
            section += entry.figure.value
            table += entry.figure.value
        elif last:
            last.totals.append(entry)
            section = Decimal(0)
    return items


def _is_item(entry: AmountEntry, last: TableItem | None) -> bool:
    product = entry.product
    if product and entry.described and (entry.label is RowKind.ITEM or not product.quantity.inline):
        return True
    if entry.label in {RowKind.TOTAL, RowKind.CARRIED} or not entry.described:
        return False
    if not entry.figure.value and entry.role not in AMOUNTS:
        return False
    if not last or entry.opens_table:
        return True
    indented = _label_start(entry) - _label_start(last.entry) > _INDENTED
    if entry.label in {RowKind.EXTRA, RowKind.UNCLEAR}:
        return not last.closes and not indented
    return not (last.closes and indented)


def _label_start(entry: AmountEntry) -> float:
    return next((cell.box.left for cell in entry.row.cells if cell.is_prose), entry.row.box.left)


def _repeats_sum(
    entry: AmountEntry, last: TableItem, sums: set[Decimal], targets: Collection[Decimal]
) -> bool:
    """Whether this is a total with an unknown label. The sum is not enough: items may cost 50, 50 and 100."""
    value = entry.figure.value
    if entry.product or not value or entry.opens_table:
        return False
    if entry.label is RowKind.UNCLEAR:
        return value in sums or (value == last.entry.figure.value and abs(value) in targets)
    if value not in sums:
        return False
    row, last_row = entry.row, last.entry.row
    looks_different = row.bold != last_row.bold or len(row.figures) < len(last_row.figures)
    new_page = row.page != last_row.page
    return looks_different or new_page or abs(value) in targets


@dataclass(frozen=True, slots=True)
class ItemRun:
    score: float
    items: list[TableItem]
    start: int
    stop: int

    @property
    def entries(self) -> list[AmountEntry]:
        return [item.entry for item in self.items[self.start : self.stop]]


class ItemRuns:
    """Running sums let any run be scored at once, and those with a wanted sum be looked up."""

    def __init__(
        self, items: list[TableItem], targets: Collection[Decimal], totals: Collection[Decimal]
    ) -> None:
        """`totals` are all the amounts that the document labels as one."""
        self.items, self.targets, self.totals = items, targets, totals
        self.sums = [Decimal(0), *accumulate(item.entry.figure.value for item in items)]
        self.weights = [0.0, *accumulate(_entry_weight(item.entry) for item in items)]
        self.breaks = [True, *(_ends_table(upper, lower) for upper, lower in pairwise(items)), True]

    def __iter__(self) -> Iterator[ItemRun]:
        for start, stop in (*self._tables(), *self._with_wanted_sums()):
            yield ItemRun(self._score(start, stop), self.items, start, stop)

    def _tables(self) -> Iterator[tuple[int, int]]:
        return pairwise(position for position in range(len(self.items) + 1) if self.breaks[position])

    def _with_wanted_sums(self) -> Iterator[tuple[int, int]]:
        # Free items leave the sum as it was, so each sum keeps its first and its last position.
        starts: dict[Decimal, tuple[int, int]] = {}
        for position, item in enumerate(self.items):
            earliest, _ = starts.get(self.sums[position], (position, position))
            starts[self.sums[position]] = earliest, position
            for wanted in {*self.targets, *_totals_below(item)}:
                for signed in (wanted, -wanted):
                    yield from (
                        (start, position + 1) for start in starts.get(self.sums[position + 1] - signed, ())
                    )

    def _score(self, start: int, stop: int) -> float:
        count, first, last = stop - start, self.items[start].entry, self.items[stop - 1]
        total = abs(self.sums[stop] - self.sums[start])
        quality = (self.weights[stop] - self.weights[start]) / count
        proof = 0.0
        if total and any(abs(total - target) <= _ROUNDING for target in self.targets):
            proof = _SUMS_TO_TARGET + (total in _totals_below(last))
        elif total and any(abs(total - below) <= _ROUNDING for below in _totals_below(last)):
            proof = _SUMS_TO_TOTAL_BELOW
        elif total and total in self.totals:
            proof = _SUMS_TO_ANY_TOTAL
        return (
            quality
            + proof * (_ONE_LINE if count == 1 else 1)
            + _OPENS_TABLE * bool(first.opens_table and first.header and first.header.lists_items)
            + _CUTS_TABLE * ((not self.breaks[start]) + (not self.breaks[stop]))
            + _LENGTH * log2(count) * (proof > 0 or quality > 1)
        )


def _totals_below(item: TableItem) -> list[Decimal]:
    return [abs(total.figure.value) for total in item.totals[:_CLOSING_TOTALS] if item.closes]


def _entry_weight(entry: AmountEntry) -> float:
    return (
        _HEADED[entry.role]
        + _MULTIPLIES * bool(entry.product)
        + _ADJUSTED * bool(entry.product and entry.product.adjusted)
        + _BESIDE_NET * bool(entry.role is ColumnRole.GROSS and entry.header and entry.header.has_net)
        + _NOT_MONEY * (not entry.figure.is_money and not entry.product)
        + _IN_PROSE * (not entry.figure.alone)
        + _AMONG_TOTALS * bool(entry.header and not entry.header.lists_items)
    )


def _ends_table(upper: TableItem, lower: TableItem) -> bool:
    above, below = upper.entry, lower.entry
    if upper.closes:
        return True
    if above.header is not below.header:
        return not (above.header and below.header and _header_roles(above) == _header_roles(below))
    if above.product and below.product:
        return False
    if above.row.page != below.row.page:
        return bool(above.product) != bool(below.product)
    rows_between = below.row.index - above.row.index - 1
    return (
        above.row.gap_to(below.row) > _FAR_APART + rows_between
        or above.figure.is_money != below.figure.is_money
    )


def _header_roles(entry: AmountEntry) -> list[ColumnRole]:
    return [heading.role for heading in entry.header.headings] if entry.header else []
