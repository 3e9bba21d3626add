"""Finds the columns that may hold line amounts, and the quantity and price behind each amount."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations

from extraction.fields.lines.headings import ColumnRole, RowKind, TableHeader, row_kind
from extraction.fields.lines.rows import TableNumber, TableRow

_MOST_FACTORS = 6  # The figures nearest to the amount; this bounds the work for a row.
_CENT = Decimal("0.01")
_PER_HUNDRED = Decimal("0.01")
_ALIGNED = 0.012  # Of the page's width.
_MOST_FIGURES = 12  # Of one row, from the right.
AMOUNTS = {ColumnRole.AMOUNT, ColumnRole.GROSS}
_RATES = {ColumnRole.TAX, ColumnRole.DISCOUNT}
_NEVER_AMOUNTS = {ColumnRole.QUANTITY, ColumnRole.DISCOUNT}


@dataclass(frozen=True, slots=True)
class QuantityTimesPrice:
    quantity: TableNumber
    price: TableNumber
    adjusted: bool = False  # The amount also needs a discount, a tax or a price per hundred.


def find_factors(
    amount: TableNumber, figures: Sequence[TableNumber], rates: Collection[TableNumber]
) -> QuantityTimesPrice | None:
    """Quantity times price, as it is or after a discount or tax that stands in the same row.

    `rates` are those of the figures that are known to be a discount or tax.
    """
    others = [figure for figure in figures if figure.box.right <= amount.box.left][-_MOST_FACTORS:]
    factors = [figure for figure in others if not figure.percent and figure not in rates]
    pairs = [
        QuantityTimesPrice(quantity, price)
        for quantity, price in permutations(reversed(factors), 2)
        if quantity.value and _is_quantity_and_price(quantity, price)
    ]
    wanted = abs(amount.value)
    for pair in pairs:
        if abs(abs(pair.quantity.value * pair.price.value) - wanted) <= _rounding_tolerance(pair):
            return pair
    for pair in pairs if wanted else ():
        extras = [figure for figure in others if figure is not pair.quantity and figure is not pair.price]
        if any(abs(value - wanted) <= 2 * _CENT for value in _adjusted_amounts(pair, extras)):
            return QuantityTimesPrice(pair.quantity, pair.price, adjusted=True)
    return None


def _is_quantity_and_price(quantity: TableNumber, price: TableNumber) -> bool:
    """Of two factors the price looks more like money, or else comes second."""
    return _price_likeness(price) > _price_likeness(quantity)


def _price_likeness(figure: TableNumber) -> tuple[bool, bool, bool, float]:
    return figure.has_currency, not figure.has_unit, figure.is_money, figure.box.left


def _rounding_tolerance(pair: QuantityTimesPrice) -> Decimal:
    """A printed price is rounded, and the quantity multiplies the difference."""
    quantity, price = abs(pair.quantity.value), abs(pair.price.value)
    return _CENT + min(quantity * _CENT / 2, quantity * price / 200)


def _adjusted_amounts(pair: QuantityTimesPrice, extras: list[TableNumber]) -> Iterator[Decimal]:
    product = abs(pair.quantity.value * pair.price.value)
    if pair.price.is_money and abs(pair.quantity.value) > 1:
        yield product * _PER_HUNDRED
    for extra in (abs(figure.value) for figure in extras):
        yield from (product - extra, product + extra)
        if extra < 100:
            yield from (product * (100 - extra) / 100, product * (100 + extra) / 100)


@dataclass(frozen=True, slots=True, eq=False)
class AmountEntry:
    """A figure that may be a line's amount, with what its row says about it."""

    row: TableRow
    figure: TableNumber
    header: TableHeader | None
    role: ColumnRole
    label: RowKind
    product: QuantityTimesPrice | None
    described: bool
    opens_table: bool


AmountColumn = tuple[AmountEntry, ...]


def find_columns(rows: list[TableRow], headers: list[TableHeader]) -> list[AmountColumn]:
    """Tables align their amounts in many ways, so each way proposes its columns and arithmetic chooses."""
    entries = list(_amount_entries(rows, headers))
    groups = [
        *_group_by_edge(entries, lambda entry: entry.figure.box.right),
        *_group_by_edge(entries, lambda entry: entry.figure.box.left),
        *_group_by_edge(entries, lambda entry: (entry.figure.box.left + entry.figure.box.right) / 2),
        *_group_by_heading(entries),
        [entry for entry in entries if entry.figure.is_money],
    ]
    return list(dict.fromkeys(_last_of_each_row(group) for group in groups if group))


def _amount_entries(rows: list[TableRow], headers: list[TableHeader]) -> Iterator[AmountEntry]:
    starting = {header.first_row: header for header in headers}
    header, opening = None, False
    for row in rows:
        if row.index in starting:
            header, opening = starting[row.index], True
        if header and row.index <= header.last_row:
            continue
        roles = {
            figure: header.over(figure.box).role if header else ColumnRole.UNKNOWN
            for figure in row.figures[-_MOST_FIGURES:]
        }
        rates = {figure for figure, role in roles.items() if role in _RATES}
        counted = {ColumnRole.QUANTITY, ColumnRole.PRICE} <= {
            r for f, r in roles.items() if not f.inline and not f.percent
        }
        for figure, role in roles.items():
            if figure.percent or not (figure.is_money or (figure.alone and role not in _NEVER_AMOUNTS)):
                continue
            product = None if figure in rates else _find_factors_nearby(figure, row, rows, rates)
            label = RowKind.ITEM if counted and role in AMOUNTS else row_kind(row, figure.box)
            yield AmountEntry(
                row, figure, header, role, label, product, _is_described(rows, row, product), opening
            )
        opening = opening and not any(figure.is_money and figure.alone for figure in row.figures)


def _find_factors_nearby(
    amount: TableNumber, row: TableRow, rows: list[TableRow], rates: set[TableNumber]
) -> QuantityTimesPrice | None:
    """An amount that stands by itself may have its quantity and price on the row above or below."""
    if len(row.figures) > 2 or not amount.is_money:
        return find_factors(amount, row.figures, rates)
    for other in (row, *_neighbours(rows, row)):
        product = find_factors(amount, other.figures, rates)
        if product and other is row:
            return product
        if product and not product.adjusted and other.figures[-1].box.right < amount.box.left:
            return product
    return None


def _neighbours(rows: list[TableRow], row: TableRow) -> list[TableRow]:
    above = [other for other in rows[max(row.index - 1, 0) : row.index] if other.gap_to(row) < 1]
    return above + [other for other in rows[row.index + 1 : row.index + 2] if row.gap_to(other) < 1]


def _is_described(rows: list[TableRow], row: TableRow, product: QuantityTimesPrice | None) -> bool:
    """Figures may have their text just above or below them, but one bare figure there is a sum."""
    if product or any(cell.is_prose for cell in row.cells):
        return True
    return any(
        any(cell.is_prose for cell in other.cells)
        and not other.has_money
        and (len(row.figures) > 1 or _are_level(row, other))
        for other in _neighbours(rows, row)
    )


def _are_level(row: TableRow, other: TableRow) -> bool:
    return min(row.box.bottom, other.box.bottom) - max(row.box.top, other.box.top) > -row.height / 10


def _group_by_edge(
    entries: list[AmountEntry], edge: Callable[[AmountEntry], float]
) -> Iterator[list[AmountEntry]]:
    group: list[AmountEntry] = []
    for entry in sorted(entries, key=edge):
        if group and edge(entry) - edge(group[-1]) > _ALIGNED:
            yield group
            group = []
        group.append(entry)
    yield group


def _group_by_heading(entries: list[AmountEntry]) -> list[list[AmountEntry]]:
    """Columns by their heading, which holds them together when each page or section has its own widths."""
    groups: dict[tuple[ColumnRole, int], list[AmountEntry]] = defaultdict(list)
    for entry in entries:
        if entry.header and entry.role in {ColumnRole.AMOUNT, ColumnRole.GROSS, ColumnRole.PRICE}:
            alike = [heading for heading in reversed(entry.header.headings) if heading.role is entry.role]
            groups[entry.role, alike.index(entry.header.over(entry.figure.box))].append(entry)
    return list(groups.values())


def _last_of_each_row(entries: list[AmountEntry]) -> AmountColumn:
    ordered = sorted(entries, key=lambda entry: (entry.row.index, entry.figure.box.right))
    return tuple({entry.row.index: entry for entry in ordered}.values())
