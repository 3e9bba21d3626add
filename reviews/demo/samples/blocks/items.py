"""Draws the table of items, with the columns that the style and the bill call for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from reviews.demo.samples.bill import ZERO, Item
from reviews.demo.samples.blocks.table import Table, TableColumn
from reviews.demo.samples.draft import Draft, LabelValue

TAX_LAST = ("tax after the amount", 0.15)
GROSS_LAST = ("gross column", 0.07)


def draw_items(draft: Draft, *, priced: bool = True) -> None:
    def carried(rows: int) -> LabelValue:
        so_far = sum((draft.bill.items[row].amount for row in plan[:rows] if isinstance(row, int)), ZERO)
        return LabelValue(draft.say("carried"), draft.figure(so_far, "items"))

    columns = _description_columns(draft)
    counting = _quantity_columns(draft) if _shows_prices(draft) or not priced else []
    place = -1 if draft.style.has_quirk("quantity first", 0.2) else len(columns)
    columns[place:place] = counting
    if priced:
        columns += _price_columns(draft)
    plan = _plan_rows(draft, priced=priced)
    columns = [_with_section_rows(column, plan, last=column is columns[-1]) for column in columns]
    Table(draft, columns).draw(carried if priced and draft.style.has("carry-overs", 0.6) else None)


def _plan_rows(draft: Draft, *, priced: bool) -> list[int | LabelValue]:
    """Each item's index, and the heading and subtotal of each section if there are sections."""
    items = draft.bill.items
    amount_last = not any(draft.style.has_quirk(*quirk) for quirk in (TAX_LAST, GROSS_LAST))
    if not (priced and amount_last and len(items) > 3 and draft.style.has_quirk("sections", 0.15)):
        return list(range(len(items)))
    plan: list[int | LabelValue] = []
    for number, rows in enumerate((range(len(items) // 2), range(len(items) // 2, len(items))), 1):
        subtotal = draft.figure(sum((items[row].amount for row in rows), ZERO), "items")
        heading = f"{draft.say('sales_order')} {4100 + number}"
        plan += [LabelValue(heading, ""), *rows, LabelValue(draft.say("items_total"), subtotal)]
    return plan


def _with_section_rows(column: TableColumn, plan: Sequence[int | LabelValue], *, last: bool) -> TableColumn:
    def between(fact: LabelValue) -> str:
        if column.details is not None:
            return fact.label
        return fact.value if last else ""

    cells = [column.cells[row] if isinstance(row, int) else between(row) for row in plan]
    details = column.details and [column.details[row] if isinstance(row, int) else "" for row in plan]
    return replace(column, cells=cells, details=details)


def _column(draft: Draft, heading: str, cell: Callable[[Item], str]) -> TableColumn:
    return TableColumn(draft.say(heading), [cell(item) for item in draft.bill.items])


def _shows_prices(draft: Draft) -> bool:
    return not draft.style.has_quirk("amounts only", 0.1)


def _description_columns(draft: Draft) -> list[TableColumn]:
    bill, say, items = draft.bill, draft.say, draft.bill.items
    columns = []
    if draft.style.has("positions", 0.35):
        step = 10 if draft.style.has_quirk("positions in tens", 0.25) else 1
        columns.append(
            TableColumn(say("position"), [str(step * (row + 1)) for row in range(len(items))], "left")
        )
    if any(item.code for item in items):
        columns.append(TableColumn(say("code"), [item.code for item in items], "left"))
    elif draft.style.has_quirk("dated items", 0.12):
        days = [bill.issued - timedelta(days=len(items) - row) for row in range(len(items))]
        columns.append(TableColumn(say("any_date"), [draft.notation.day(day) for day in days], "left"))
    descriptions, details = [item.description for item in items], [item.detail for item in items]
    return [*columns, TableColumn(say("description"), descriptions, "left", details)]


def _quantity_columns(draft: Draft) -> list[TableColumn]:
    quantity = draft.notation.quantity
    sign = draft.sign if draft.style.has("negative quantities", 0.5) else 1
    units = [item.unit for item in draft.bill.items]
    if any(units) and draft.style.has("unit column", 0.5):
        counts = _column(draft, "quantity", lambda item: quantity(item.quantity * sign))
        return [counts, TableColumn(draft.say("unit"), units, "left")]
    return [_column(draft, "quantity", lambda item: f"{quantity(item.quantity * sign)} {item.unit}".strip())]


def _price_columns(draft: Draft) -> list[TableColumn]:
    bill, style, percent = draft.bill, draft.style, draft.notation.percent
    sign = draft.sign if style.has("negative quantities", 0.5) else 1
    columns = []
    if _shows_prices(draft):
        columns.append(
            _column(draft, "unit_price", lambda item: draft.figure(item.unit_price * sign, "items"))
        )
    if any(item.discount_rate for item in bill.items):
        rates = [percent(item.discount_rate) if item.discount_rate else "" for item in bill.items]
        columns.append(TableColumn(draft.say("discount"), rates))
    taxes = []
    if bill.tax and (len(bill.tax_bands) > 1 or style.has("rate column", 0.4)):
        taxes.append(_column(draft, "rate", lambda item: percent(item.tax_rate)))
    if bill.tax and not bill.prices_include_tax and style.has_quirk("tax column", 0.12):
        taxes.append(_column(draft, "tax", lambda item: draft.figure(item.tax, "items")))
    amounts = _column(draft, "amount", lambda item: draft.figure(item.amount, "items"))
    if style.currency_mark == "heading":
        heading = style.pick("currency heading", ("{} {}", "{} ({})")).format(amounts.heading, bill.currency)
        amounts = TableColumn(heading, amounts.cells)
    if bill.tax and not bill.prices_include_tax and style.has_quirk(*GROSS_LAST):
        gross = _column(draft, "gross", lambda item: draft.figure(item.amount + item.tax, "items"))
        return [*columns, TableColumn(draft.say("base"), amounts.cells), *taxes, gross]
    if style.has_quirk(*TAX_LAST):
        return [*columns, amounts, *taxes]
    return [*columns, *taxes, amounts]
