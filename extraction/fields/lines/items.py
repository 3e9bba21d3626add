"""Separates a column's items from its subtotals, carry-overs and totals."""

from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Decimal

from extraction.fields.lines.columns import AMOUNTS, Column, Entry
from extraction.fields.lines.row_kinds import Label

_INDENTED = 0.15  # Of the page's width: how far to the right of the items the totals' labels begin.


@dataclass(slots=True)
class Item:
    entry: Entry
    totals: list[Entry] = field(default_factory=list)  # Those that stand between it and the next item.

    @property
    def closes(self) -> bool:
        return any(total.label is not Label.CARRIED for total in self.totals)


def find_items(column: Column, targets: Collection[Decimal]) -> list[Item]:
    items: list[Item] = []
    section = table = Decimal(0)
    for entry in column:
        last = items[-1] if items else None
        if entry.opens_table and (not last or last.closes):
            table = section = Decimal(0)
        if _is_item(entry, last) and not (last and _repeats_sum(entry, last, {section, table}, targets)):
            items.append(Item(entry))
            section += entry.figure.value
            table += entry.figure.value
        elif last:
            last.totals.append(entry)
            section = Decimal(0)
    return items


def _is_item(entry: Entry, last: Item | None) -> bool:
    if entry.product and entry.described and (entry.label is Label.ITEM or not entry.product.quantity.inline):
        return True
    if entry.label in {Label.TOTAL, Label.CARRIED} or not entry.described:
        return False
    if not entry.figure.value and entry.role not in AMOUNTS:
        return False
    if not last or entry.opens_table:
        return True
    indented = _label_start(entry) - _label_start(last.entry) > _INDENTED
    if entry.label in {Label.EXTRA, Label.UNCLEAR}:
        return not last.closes and not indented
    return not (last.closes and indented)


def _label_start(entry: Entry) -> float:
    return next((cell.box.left for cell in entry.row.cells if cell.is_prose), entry.row.box.left)


def _repeats_sum(entry: Entry, last: Item, sums: set[Decimal], targets: Collection[Decimal]) -> bool:
    """A total under an unknown label. The sum alone is too little: items may cost 50, 50 and 100."""
    value = entry.figure.value
    if entry.product or not value or entry.opens_table:
        return False
    if entry.label is Label.UNCLEAR:
        return value in sums or (value == last.entry.figure.value and abs(value) in targets)
    if value not in sums:
        return False
    row, last_row = entry.row, last.entry.row
    looks_different = row.bold != last_row.bold or len(row.figures) < len(last_row.figures)
    new_page = row.page != last_row.page
    return looks_different or new_page or abs(value) in targets
