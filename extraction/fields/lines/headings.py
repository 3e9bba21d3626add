"""Finds the headings of tables, and says what each column holds."""

from dataclasses import dataclass
from enum import Enum, auto

from extraction.boxes import enclosing, shared_width
from extraction.document import Box
from extraction.fields.lines.rows import Cell, Row
from extraction.fields.lines.vocabulary import Term, meanings

_LONGEST_HEADING = 5  # Words.
_WRAPPED = 0.8  # The widest gap between the rows of one header, in heights of a row.


class Role(Enum):
    DESCRIPTION = auto()
    QUANTITY = auto()
    PRICE = auto()
    AMOUNT = auto()
    GROSS = auto()
    TAX = auto()
    DISCOUNT = auto()
    OTHER = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Heading:
    role: Role
    box: Box


@dataclass(frozen=True, slots=True)
class Header:
    first_row: int
    last_row: int
    headings: tuple[Heading, ...]  # From left to right.

    @property
    def lists_items(self) -> bool:
        """False for a grid of totals or of tax rates."""
        return any(h.role in {Role.DESCRIPTION, Role.QUANTITY, Role.PRICE} for h in self.headings)

    @property
    def has_net(self) -> bool:
        return any(heading.role is Role.AMOUNT for heading in self.headings)

    def over(self, box: Box) -> Heading:
        return max(self.headings, key=lambda heading: shared_width(heading.box, box))


def find_headers(rows: list[Row]) -> list[Header]:
    headers: list[Header] = []
    for row in rows:
        floor = headers[-1].last_row + 1 if headers else 0
        if row.index < floor or not _names_columns(row):
            continue
        first, last = _extent(row, rows, floor)
        headings = _headings(row, rows[first : last + 1])
        if any(heading.role in {Role.AMOUNT, Role.GROSS, Role.PRICE, Role.TAX} for heading in headings):
            headers.append(Header(first, last, headings))
    return headers


def _extent(main: Row, rows: list[Row], floor: int) -> tuple[int, int]:
    """The first and the last of the rows that a header wraps over."""
    first = last = main.index
    highest, lowest = max(floor, main.index - 2), min(len(rows) - 1, main.index + 3)
    while first > highest and _wraps(rows[first - 1], rows[first - 1].gap_to(rows[first])):
        first -= 1
    while last < lowest and _wraps(rows[last + 1], rows[last].gap_to(rows[last + 1])):
        last += 1
    return first, last


def _names_columns(row: Row) -> bool:
    if len(row.cells) < 2 or row.has_money or sum(figure.alone for figure in row.figures) > 1:
        return False
    roles = [_role(cell.text) for cell in row.cells if not cell.has_own_value]
    known = [role for role in roles if role is not Role.UNKNOWN]
    return len(known) >= max(2, len(row.cells) / 3) and (
        len(known) > 2 or not row.cells[0].text.endswith(":")
    )


def _wraps(row: Row, gap: float) -> bool:
    if gap > _WRAPPED or row.has_money or not row.cells or any(figure.alone for figure in row.figures):
        return False
    return 2 * sum(_role(cell.text) is not Role.UNKNOWN for cell in row.cells) >= len(row.cells)


def _headings(main: Row, rows: list[Row]) -> tuple[Heading, ...]:
    columns: list[list[Cell]] = [[cell] for cell in main.cells]
    for cell in (cell for row in rows if row is not main for cell in row.cells):
        shared = [column for column in columns if shared_width(column[0].box, cell.box) > 0]
        for column in shared:
            column.append(cell if len(shared) == 1 else Cell(cell.text, column[0].box))
        if not shared:
            columns.append([cell])
    headings = (
        Heading(_role(*(cell.text for cell in column)), enclosing(cell.box for cell in column))
        for column in columns
    )
    return tuple(sorted(headings, key=lambda heading: heading.box.left))


def _role(*texts: str) -> Role:
    terms: set[Term] = set()
    for words in map(meanings, texts):
        if len(words) <= _LONGEST_HEADING:
            terms.update(*words)
    if Term.DISCOUNT in terms and not terms & {Term.NET, Term.DESCRIPTION}:
        return Role.DISCOUNT
    if Term.TAX in terms and not terms & {Term.NET, Term.GROSS, Term.UNIT}:
        return Role.TAX
    if Term.SUM not in terms and (Term.PRICE in terms or {Term.AMOUNT, Term.UNIT} <= terms):
        return Role.PRICE
    if Term.QUANTITY in terms:
        return Role.QUANTITY
    if terms & {Term.AMOUNT, Term.SUM, Term.NET, Term.GROSS}:
        return Role.GROSS if Term.GROSS in terms else Role.AMOUNT
    if Term.DESCRIPTION in terms and Term.OTHER not in terms:
        return Role.DESCRIPTION
    return Role.OTHER if terms & {Term.OTHER, Term.UNIT} else Role.UNKNOWN
