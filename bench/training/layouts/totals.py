"""Draws the totals in every look, the grid of tax by rate, and a running account."""

from collections.abc import Sequence
from dataclasses import replace

from bench.training.layouts.draft import TrainingDraft
from bench.training.layouts.sums import list_deductions, list_running_account, list_sums
from reviews.demo.samples.blocks.labels import draw_across
from reviews.demo.samples.blocks.table import PAD, Table, TableColumn
from reviews.demo.samples.blocks.totals import column_height, draw_column
from reviews.demo.samples.draft import HAIRLINE, LabelValue


def draw_totals(draft: TrainingDraft) -> None:
    bill = draft.bill
    plain = not (bill.discount or bill.shipping or bill.untaxed_shipping or bill.rounding)
    if draft.style.totals == "matrix" and plain:
        _draw_matrix(draft)
    else:
        _draw_sums(draft)
    draft.y += draft.gap
    if bill.previous_balance:
        draft.make_room(110)
        if draft.style.has("account in a column", 0.5):
            draw_column(draft, list_running_account(draft))
        else:
            draw_across(draft, list_running_account(draft), grid=True)
        draft.y += draft.gap


def _draw_sums(draft: TrainingDraft) -> None:
    bill, style = draft.bill, draft.style
    grid = bool(bill.tax) and style.has("tax grid", 0.5 if len(bill.tax_bands) > 1 else 0.15)
    sums = list_sums(draft, tax_in_grid=grid)
    grid_height = (len(bill.tax_bands) + 1) * (draft.small.leading + 4) + 12 if grid else 0
    height = (90 if style.totals == "across" else column_height(draft, sums)) + grid_height
    draft.make_room(height)
    if style.has_quirk("totals at the foot", 0.15):
        draft.y = max(draft.y, draft.bottom - height - 120)

    below_grid = _draw_tax_grid(draft) if grid else draft.y
    if style.totals in ("wide", "across", "lines"):
        draft.y = below_grid
    if style.totals == "across":
        draw_across(draft, sums, grid=True)
    elif style.totals == "lines":
        _draw_lines(draft, sums)
    else:
        draw_column(draft, sums)
    draft.y = max(draft.y, below_grid)


def _draw_matrix(draft: TrainingDraft) -> None:
    """Net, tax and gross for each rate, with the totals as the last row."""
    bill, say, bands = draft.bill, draft.say, draft.bill.tax_bands
    draft.printed |= {"subtotal", "tax"}
    rates = [*(draft.notation.percent(band.rate) for band in bands), say("any_total")]
    nets = [*(band.net for band in bands), bill.subtotal]
    taxes = [*(band.tax for band in bands), bill.tax]
    grosses = [draft.figure(band.net + band.tax, "sums") for band in bands]
    columns = [
        TableColumn(say("rate"), rates, "right", [""] * len(rates)),
        TableColumn(say("base"), [draft.figure(net, "sums") for net in nets]),
        TableColumn(say("tax"), [draft.figure(tax, "sums") for tax in taxes]),
        TableColumn(say("gross"), [*grosses, draft.money(bill.total)]),
    ]
    draft.make_room(32 * len(rates) + 150)
    Table(draft, columns).draw()
    draw_column(draft, list(list_deductions(draft)))


def _draw_lines(draft: TrainingDraft, sums: Sequence[LabelValue]) -> None:
    on_left = draft.style.has("sums on the left", 0.5)
    for fact in sums:
        pen = (draft.bold if fact.strong else draft.body).aligned("left" if on_left else "right")
        draft.y = draft.sheet.text(
            draft.left if on_left else draft.right, draft.y + 2, draft.inline(fact), pen
        )


def _draw_tax_grid(draft: TrainingDraft) -> float:
    say, notation = draft.say, draft.notation
    rows = [[say("rate"), say("base"), say("tax"), say("gross")]]
    for band in draft.bill.tax_bands:
        amounts = (band.net, band.tax, band.net + band.tax)
        rows.append([notation.percent(band.rate), *(notation.amount(each * draft.sign) for each in amounts)])
    count = draft.style.pick("tax grid columns", (3, 4))
    step, y = draft.width * 0.48 / count, draft.y + 3
    for number, row in enumerate(rows):
        pen = replace(draft.small, bold=not number, align="right")
        draft.sheet.text(draft.left + PAD, y, row[0], pen.aligned("left"), step - PAD)
        for index in range(1, count):
            draft.sheet.text(draft.left + (index + 1) * step, y, row[index], pen, step - 6)
        y += pen.leading + 4
        draft.sheet.rule(draft.left, draft.left + count * step, y - 2, HAIRLINE)
    return y + 9
