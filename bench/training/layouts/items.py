"""Draws the table of items with any columns, in sections, and with totals carried over pages."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from bench.training.layouts.draft import TrainingDraft
from reviews.demo.samples.bill import ZERO
from reviews.demo.samples.blocks.items import (
    amount_column,
    description_column,
    item_column,
    position_columns,
    quantity_column,
    rate_columns,
    unit_price_column,
)
from reviews.demo.samples.blocks.table import PAD, Table, TableColumn
from reviews.demo.samples.draft import LabelValue

TAX_LAST = ("tax after the amount", 0.15)
GROSS_LAST = ("gross column", 0.07)


class CarryOverTable(Table):
    """Prints the running total at the foot of a page and at the head of the next."""

    def __init__(
        self, draft: TrainingDraft, columns: Sequence[TableColumn], plan: Sequence[int | LabelValue]
    ) -> None:
        super().__init__(draft, columns)
        self._amounts = [draft.bill.items[row].amount if isinstance(row, int) else ZERO for row in plan]

    def _break_page(self, row: int) -> None:
        self._draw_carried(row)
        super()._break_page(row)
        self._draw_carried(row)

    def _draw_carried(self, rows: int) -> None:
        if not rows:
            return
        draft, pen = self._draft, replace(self._pen, bold=True, align="right")
        total = draft.figure(sum(self._amounts[:rows], ZERO), "items")
        draft.sheet.text(draft.right - PAD - pen.width(total) - 24, draft.y + 4, draft.say("carried"), pen)
        draft.y = draft.sheet.text(draft.right - PAD, draft.y + 4, total, pen) + 4


def draw_items(draft: TrainingDraft, *, priced: bool = True) -> None:
    columns = [*position_columns(draft), *_code_or_date_columns(draft), description_column(draft)]
    counting = _quantity_columns(draft) if _shows_prices(draft) or not priced else []
    place = -1 if draft.style.has_quirk("quantity first", 0.2) else len(columns)
    columns[place:place] = counting
    if priced:
        columns += [*_price_columns(draft), *_amount_and_tax_columns(draft)]
    plan = _plan_rows(draft, priced=priced)
    columns = [_with_section_rows(column, plan, last=column is columns[-1]) for column in columns]
    if priced and draft.style.has("carry-overs", 0.6):
        CarryOverTable(draft, columns, plan).draw()
    else:
        Table(draft, columns).draw()


def _plan_rows(draft: TrainingDraft, *, priced: bool) -> list[int | LabelValue]:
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


def _shows_prices(draft: TrainingDraft) -> bool:
    return not draft.style.has_quirk("amounts only", 0.1)


def _code_or_date_columns(draft: TrainingDraft) -> list[TableColumn]:
    bill, say, items = draft.bill, draft.say, draft.bill.items
    if any(item.code for item in items):
        return [TableColumn(say("code"), [item.code for item in items], "left")]
    if draft.style.has_quirk("dated items", 0.12):
        days = [bill.issued - timedelta(days=len(items) - row) for row in range(len(items))]
        return [TableColumn(say("any_date"), [draft.notation.day(day) for day in days], "left")]
    return []


def _quantity_columns(draft: TrainingDraft) -> list[TableColumn]:
    units = [item.unit for item in draft.bill.items]
    if any(units) and draft.style.has("unit column", 0.5):
        return [quantity_column(draft, with_units=False), TableColumn(draft.say("unit"), units, "left")]
    return [quantity_column(draft)]


def _price_columns(draft: TrainingDraft) -> list[TableColumn]:
    items, percent = draft.bill.items, draft.notation.percent
    columns = [unit_price_column(draft)] if _shows_prices(draft) else []
    if any(item.discount_rate for item in items):
        rates = [percent(item.discount_rate) if item.discount_rate else "" for item in items]
        columns.append(TableColumn(draft.say("discount"), rates))
    return columns


def _amount_and_tax_columns(draft: TrainingDraft) -> list[TableColumn]:
    bill, style = draft.bill, draft.style
    adds_tax = bill.tax and not bill.prices_include_tax
    taxes, amounts = rate_columns(draft), amount_column(draft)
    if adds_tax and style.has_quirk("tax column", 0.12):
        taxes.append(item_column(draft, "tax", lambda item: draft.figure(item.tax, "items")))
    if style.currency_mark == "heading":
        heading = style.pick("currency heading", ("{} {}", "{} ({})")).format(amounts.heading, bill.currency)
        amounts = TableColumn(heading, amounts.cells)
    if adds_tax and style.has_quirk(*GROSS_LAST):
        gross = item_column(draft, "gross", lambda item: draft.figure(item.amount + item.tax, "items"))
        return [TableColumn(draft.say("base"), amounts.cells), *taxes, gross]
    return [amounts, *taxes] if style.has_quirk(*TAX_LAST) else [*taxes, amounts]
