"""Lists the sums of any bill: adjustments, included or split tax, deductions and a running account."""

from collections.abc import Iterator

from bench.training.layouts.draft import TrainingDraft
from reviews.demo.samples.bill import ZERO, TaxBand, round_cents
from reviews.demo.samples.blocks.sums import (
    amount_due_row,
    repeats_total,
    shows_total_alone,
    subtotal_row,
    sum_row,
    tax_row,
    total_key,
    total_row,
)
from reviews.demo.samples.draft import LabelValue


def list_sums(draft: TrainingDraft, *, tax_in_grid: bool) -> list[LabelValue]:
    bill = draft.bill
    sums = list(_adjustments(draft))
    if bill.prices_include_tax:
        sums += [*_after_tax(draft), _total(draft), *_included_tax(draft)]
    else:
        sums += [*_net_and_tax(draft, tax_in_grid=tax_in_grid), *_after_tax(draft), _total(draft)]
    return [*sums, *list_deductions(draft)]


def list_running_account(draft: TrainingDraft) -> list[LabelValue]:
    """A running account, as utilities print it: the earlier balance was either paid or is brought forward."""
    bill, say = draft.bill, draft.say
    paid = bill.previous_balance if draft.style.has("previous balance paid", 0.5) else ZERO
    return [
        LabelValue(say("previous_balance"), draft.money(bill.previous_balance)),
        LabelValue(say("payment_received"), draft.money(-paid)),
        LabelValue(say("new_charges"), draft.money(bill.amount_due)),
        LabelValue(say("account_balance"), draft.money(bill.previous_balance - paid + bill.amount_due)),
    ]


def _adjustments(draft: TrainingDraft) -> Iterator[LabelValue]:
    bill, say = draft.bill, draft.say
    if bill.discount or bill.shipping:
        yield sum_row(draft, say("items_total"), bill.items_total, "items_total")
    if bill.discount:
        label = f"{say('discount')} {draft.notation.percent(bill.discount_rate)}"
        yield sum_row(
            draft, label, bill.discount if draft.style.has_quirk("unsigned discount", 0.4) else -bill.discount
        )
    if bill.shipping:
        yield sum_row(draft, say("shipping"), bill.shipping)


def _net_and_tax(draft: TrainingDraft, *, tax_in_grid: bool) -> Iterator[LabelValue]:
    bill, style, say = draft.bill, draft.style, draft.say
    if shows_total_alone(draft):
        return
    if not (bill.discount or bill.shipping):
        yield subtotal_row(draft)
        if style.has_quirk("empty sums", 0.08):
            yield sum_row(draft, say("discount"), ZERO)
    elif not style.has("no net after adjustments", 0.4):
        yield sum_row(draft, say("net"), bill.subtotal, "subtotal")
    if tax_in_grid or style.totals == "across" or style.has_quirk("tax without its rate", 0.2):
        yield sum_row(draft, say("tax_total"), bill.tax, "tax")
        return
    draft.printed.add("tax")
    rows = [row for band in bill.tax_bands for row in _band_rows(draft, band)]
    yield from rows
    if len(rows) > 1 and style.has("tax total", 0.4):
        yield sum_row(draft, say("tax_total"), bill.tax)


def _band_rows(draft: TrainingDraft, band: TaxBand) -> Iterator[LabelValue]:
    percent = draft.notation.percent
    if draft.style.country == "IN" and band.tax and not draft.style.has("interstate supply", 0.4):
        central = round_cents(band.tax / 2)
        yield sum_row(draft, f"CGST @ {percent(band.rate / 2)}", central)
        yield sum_row(draft, f"SGST @ {percent(band.rate / 2)}", band.tax - central)
    else:
        yield tax_row(draft, band)


def _included_tax(draft: TrainingDraft) -> Iterator[LabelValue]:
    for band in draft.bill.tax_bands:
        yield sum_row(
            draft, draft.say("tax_included", rate=draft.notation.percent(band.rate)), band.tax, "tax"
        )
    if draft.style.has("net under a gross total", 0.5):
        yield sum_row(draft, draft.say("net"), draft.bill.subtotal, "subtotal")


def _after_tax(draft: TrainingDraft) -> Iterator[LabelValue]:
    if draft.bill.untaxed_shipping:
        yield sum_row(draft, draft.say("shipping"), draft.bill.untaxed_shipping)
    if draft.bill.rounding:
        yield sum_row(draft, draft.say("rounding"), draft.bill.rounding)


def _total(draft: TrainingDraft) -> LabelValue:
    bill, style = draft.bill, draft.style
    if style.currency_mark in ("code", "heading") and style.has("currency in the total's label", 0.5):
        draft.printed.add("currency")
        return LabelValue(
            f"{draft.say(total_key(draft))} {bill.currency}",
            draft.notation.amount(bill.total * draft.sign),
            True,
        )
    return total_row(draft)


def list_deductions(draft: TrainingDraft) -> Iterator[LabelValue]:
    bill, style = draft.bill, draft.style
    if bill.amount_due == bill.total and not repeats_total(draft):
        return
    if bill.withheld:
        yield sum_row(draft, draft.say("withheld"), -bill.withheld)
    if bill.prepaid or style.has_quirk("nothing paid yet", 0.5):
        label = draft.say("deposit" if 0 < bill.prepaid < bill.total else "payment_received")
        yield sum_row(draft, label, bill.prepaid if style.has("unsigned payments", 0.4) else -bill.prepaid)
    yield amount_due_row(draft)
