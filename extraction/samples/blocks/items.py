"""The table of items, with the columns that the style and the bill call for."""

from collections.abc import Callable
from datetime import timedelta

from extraction.samples.bill import ZERO, Item
from extraction.samples.blocks.table import Column, Table
from extraction.samples.draft import Draft, Fact


def draw_items(draft: Draft, *, priced: bool = True) -> None:
    def carried(rows: int) -> Fact:
        so_far = sum((item.amount for item in draft.bill.items[:rows]), ZERO)
        return Fact(draft.say("carried"), draft.figure(so_far, "items"))

    columns = _describing(draft)
    counting = _counting(draft) if _shows_prices(draft) or not priced else []
    place = -1 if draft.style.has_quirk("quantity first", 0.2) else len(columns)
    columns[place:place] = counting
    if priced:
        columns += _pricing(draft)
    Table(draft, columns).draw(carried if priced and draft.style.has("carry-overs", 0.6) else None)


def _column(draft: Draft, heading: str, cell: Callable[[Item], str]) -> Column:
    return Column(draft.say(heading), [cell(item) for item in draft.bill.items])


def _shows_prices(draft: Draft) -> bool:
    return not draft.style.has_quirk("amounts only", 0.1)


def _describing(draft: Draft) -> list[Column]:
    bill, say, items = draft.bill, draft.say, draft.bill.items
    columns = []
    if draft.style.has("positions", 0.35):
        step = 10 if draft.style.has_quirk("positions in tens", 0.25) else 1
        columns.append(Column(say("position"), [str(step * (row + 1)) for row in range(len(items))], "left"))
    if any(item.code for item in items):
        columns.append(Column(say("code"), [item.code for item in items], "left"))
    elif draft.style.has_quirk("dated items", 0.12):
        days = [bill.issued - timedelta(days=len(items) - row) for row in range(len(items))]
        columns.append(Column(say("any_date"), [draft.notation.day(day) for day in days], "left"))
    descriptions, details = [item.description for item in items], [item.detail for item in items]
    return [*columns, Column(say("description"), descriptions, "left", details)]


def _counting(draft: Draft) -> list[Column]:
    quantity = draft.notation.quantity
    sign = draft.sign if draft.style.has("negative quantities", 0.5) else 1
    units = [item.unit for item in draft.bill.items]
    if any(units) and draft.style.has("unit column", 0.5):
        counts = _column(draft, "quantity", lambda item: quantity(item.quantity * sign))
        return [counts, Column(draft.say("unit"), units, "left")]
    return [_column(draft, "quantity", lambda item: f"{quantity(item.quantity * sign)} {item.unit}".strip())]


def _pricing(draft: Draft) -> list[Column]:
    bill, style, percent = draft.bill, draft.style, draft.notation.percent
    sign = draft.sign if style.has("negative quantities", 0.5) else 1
    columns = []
    if _shows_prices(draft):
        columns.append(
            _column(draft, "unit_price", lambda item: draft.figure(item.unit_price * sign, "items"))
        )
    if any(item.discount_rate for item in bill.items):
        rates = [percent(item.discount_rate) if item.discount_rate else "" for item in bill.items]
        columns.append(Column(draft.say("discount"), rates))
    taxes = []
    if bill.tax and (len(bill.tax_bands) > 1 or style.has("rate column", 0.4)):
        taxes.append(_column(draft, "rate", lambda item: percent(item.tax_rate)))
    if bill.tax and not bill.prices_include_tax and style.has_quirk("tax column", 0.12):
        taxes.append(_column(draft, "tax", lambda item: draft.figure(item.tax, "items")))
    amounts = _column(draft, "amount", lambda item: draft.figure(item.amount, "items"))
    if style.currency_mark == "heading":
        heading = style.pick("currency heading", ("{} {}", "{} ({})")).format(amounts.heading, bill.currency)
        amounts = Column(heading, amounts.cells)
    if bill.tax and not bill.prices_include_tax and style.has_quirk("gross column", 0.07):
        gross = _column(draft, "gross", lambda item: draft.figure(item.amount + item.tax, "items"))
        return [*columns, Column(draft.say("base"), amounts.cells), *taxes, gross]
    if style.has_quirk("tax after the amount", 0.15):
        return [*columns, amounts, *taxes]
    return [*columns, *taxes, amounts]
