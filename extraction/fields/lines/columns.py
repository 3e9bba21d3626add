"""Finds the columns that may hold line amounts, and the quantity and price behind each amount."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations

from extraction.fields.lines.headings import Header, Role
from extraction.fields.lines.row_kinds import Label, label_of
from extraction.fields.lines.rows import Figure, Row

_MOST_FACTORS = 6  # The figures nearest to the amount; this bounds the work for a row.
_CENT = Decimal("0.01")
_PER_HUNDRED = Decimal("0.01")
_ALIGNED = 0.012  # Of the page's width.
_MOST_FIGURES = 12  # Of one row, from the right.
AMOUNTS = {Role.AMOUNT, Role.GROSS}
_RATES = {Role.TAX, Role.DISCOUNT}
_NEVER_AMOUNTS = {Role.QUANTITY, Role.DISCOUNT}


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


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A figure that may be a line's amount, with what its row says about it."""

    row: Row
    figure: Figure
    header: Header | None
    role: Role
    label: Label
    product: Product | None
    described: bool
    opens_table: bool


Column = tuple[Entry, ...]


def find_columns(rows: list[Row], headers: list[Header]) -> list[Column]:
    """Tables align their amounts in many ways, so each way proposes its columns and arithmetic chooses."""
    entries = list(_entries(rows, headers))
    groups = [
        *_aligned(entries, lambda entry: entry.figure.box.right),
        *_aligned(entries, lambda entry: entry.figure.box.left),
        *_aligned(entries, lambda entry: (entry.figure.box.left + entry.figure.box.right) / 2),
        *_headed(entries),
        [entry for entry in entries if entry.figure.is_money],
    ]
    return list(dict.fromkeys(_last_of_each_row(group) for group in groups if group))


def _entries(rows: list[Row], headers: list[Header]) -> Iterator[Entry]:
    starting = {header.first_row: header for header in headers}
    header, opening = None, False
    for row in rows:
        if row.index in starting:
            header, opening = starting[row.index], True
        if header and row.index <= header.last_row:
            continue
        roles = {
            figure: header.over(figure.box).role if header else Role.UNKNOWN
            for figure in row.figures[-_MOST_FIGURES:]
        }
        rates = {figure for figure, role in roles.items() if role in _RATES}
        counted = {Role.QUANTITY, Role.PRICE} <= {
            r for f, r in roles.items() if not f.inline and not f.percent
        }
        for figure, role in roles.items():
            if figure.percent or not (figure.is_money or (figure.alone and role not in _NEVER_AMOUNTS)):
                continue
            product = None if figure in rates else _product(figure, row, rows, rates)
            label = Label.ITEM if counted and role in AMOUNTS else label_of(row, figure.box)
            yield Entry(row, figure, header, role, label, product, _is_described(rows, row, product), opening)
        opening = opening and not any(figure.is_money and figure.alone for figure in row.figures)


def _product(amount: Figure, row: Row, rows: list[Row], rates: set[Figure]) -> Product | None:
    """An amount that stands by itself may have its quantity and price on the row above or below."""
    if len(row.figures) > 2 or not amount.is_money:
        return explain(amount, row.figures, rates)
    for other in (row, *_neighbours(rows, row)):
        product = explain(amount, other.figures, rates)
        if product and other is row:
            return product
        if product and not product.adjusted and other.figures[-1].box.right < amount.box.left:
            return product
    return None


def _neighbours(rows: list[Row], row: Row) -> list[Row]:
    above = [other for other in rows[max(row.index - 1, 0) : row.index] if other.gap_to(row) < 1]
    return above + [other for other in rows[row.index + 1 : row.index + 2] if row.gap_to(other) < 1]


def _is_described(rows: list[Row], row: Row, product: Product | None) -> bool:
    """Figures may have their text just above or below them, but one bare figure there is a sum."""
    if product or any(cell.is_prose for cell in row.cells):
        return True
    return any(
        any(cell.is_prose for cell in other.cells)
        and not other.has_money
        and (len(row.figures) > 1 or _level(row, other))
        for other in _neighbours(rows, row)
    )


def _level(row: Row, other: Row) -> bool:
    return min(row.box.bottom, other.box.bottom) - max(row.box.top, other.box.top) > -row.height / 10


def _aligned(entries: list[Entry], edge: Callable[[Entry], float]) -> Iterator[list[Entry]]:
    group: list[Entry] = []
    for entry in sorted(entries, key=edge):
        if group and edge(entry) - edge(group[-1]) > _ALIGNED:
            yield group
            group = []
        group.append(entry)
    yield group


def _headed(entries: list[Entry]) -> list[list[Entry]]:
    """Columns by their heading, which holds them together when each page or section has its own widths."""
    groups: dict[tuple[Role, int], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.header and entry.role in {Role.AMOUNT, Role.GROSS, Role.PRICE}:
            alike = [heading for heading in reversed(entry.header.headings) if heading.role is entry.role]
            groups[entry.role, alike.index(entry.header.over(entry.figure.box))].append(entry)
    return list(groups.values())


def _last_of_each_row(entries: list[Entry]) -> Column:
    ordered = sorted(entries, key=lambda entry: (entry.row.index, entry.figure.box.right))
    return tuple({entry.row.index: entry for entry in ordered}.values())
