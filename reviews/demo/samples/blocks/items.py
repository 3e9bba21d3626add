"""Draws the table of items."""

from collections.abc import Callable

from reviews.demo.samples.bill import Item
from reviews.demo.samples.blocks.table import Table, TableColumn
from reviews.demo.samples.draft import Draft


def draw_items(draft: Draft) -> None:
    columns = [
        *position_columns(draft),
        description_column(draft),
        quantity_column(draft),
        unit_price_column(draft),
        *rate_columns(draft),
        amount_column(draft),
    ]
    Table(draft, columns).draw()


def item_column(draft: Draft, heading: str, cell: Callable[[Item], str]) -> TableColumn:
    return TableColumn(draft.say(heading), [cell(item) for item in draft.bill.items])


def position_columns(draft: Draft) -> list[TableColumn]:
    if not draft.style.has("positions", 0.35):
        return []
    step = 10 if draft.style.has_quirk("positions in tens", 0.25) else 1
    positions = [str(step * (row + 1)) for row in range(len(draft.bill.items))]
    return [TableColumn(draft.say("position"), positions, "left")]


def description_column(draft: Draft) -> TableColumn:
    items = draft.bill.items
    descriptions, details = [item.description for item in items], [item.detail for item in items]
    return TableColumn(draft.say("description"), descriptions, "left", details)


def quantity_column(draft: Draft, *, with_units: bool = True) -> TableColumn:
    def cell(item: Item) -> str:
        quantity = draft.notation.quantity(item.quantity * _quantity_sign(draft))
        return f"{quantity} {item.unit}".strip() if with_units else quantity

    return item_column(draft, "quantity", cell)


def unit_price_column(draft: Draft) -> TableColumn:
    sign = _quantity_sign(draft)
    return item_column(draft, "unit_price", lambda item: draft.figure(item.unit_price * sign, "items"))


def rate_columns(draft: Draft) -> list[TableColumn]:
    if draft.bill.tax and (len(draft.bill.tax_bands) > 1 or draft.style.has("rate column", 0.4)):
        return [item_column(draft, "rate", lambda item: draft.notation.percent(item.tax_rate))]
    return []


def amount_column(draft: Draft) -> TableColumn:
    return item_column(draft, "amount", lambda item: draft.figure(item.amount, "items"))


def _quantity_sign(draft: Draft) -> int:
    """A negative credit note has its minus on either the quantities or the unit prices."""
    return draft.sign if draft.style.has("negative quantities", 0.5) else 1
