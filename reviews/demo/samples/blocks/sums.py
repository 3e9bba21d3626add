"""Lists the sums that a document states, in their order and with their labels."""

from collections.abc import Iterator
from decimal import Decimal

from reviews.demo.samples.bill import ZERO, TaxBand, round_cents
from reviews.demo.samples.draft import Draft, LabelValue


def list_sums(draft: Draft, *, tax_in_grid: bool) -> list[LabelValue]:
    bill = draft.bill
    sums = list(_adjustments(draft))
    if bill.prices_include_tax:
        sums += [*_after_tax(draft), _total(draft), *_included_tax(draft)]
    else:
        sums += [*_net_and_tax(draft, tax_in_grid=tax_in_grid), *_after_tax(draft), _total(draft)]
    return [*sums, *list_deductions(draft)]


def list_running_account(draft: Draft) -> list[LabelValue]:
    """A running account, as utilities print it: the earlier balance was either paid or is brought forward."""
    bill, say = draft.bill, draft.say
    paid = bill.previous_balance if draft.style.has("previous balance paid", 0.5) else ZERO
    return [
        LabelValue(say("previous_balance"), draft.money(bill.previous_balance)),
        LabelValue(say("payment_received"), draft.money(-paid)),
        LabelValue(say("new_charges"), draft.money(bill.amount_due)),
        LabelValue(say("account_balance"), draft.money(bill.previous_balance - paid + bill.amount_due)),
    ]


def _sum(draft: Draft, label: str, amount: Decimal, answers: str = "") -> LabelValue:
    if answers:
        draft.printed.add(answers)
    return LabelValue(label, draft.figure(amount, "sums"))


def _adjustments(draft: Draft) -> Iterator[LabelValue]:
    bill, say = draft.bill, draft.say
    if bill.discount or bill.shipping:
        yield _sum(draft, say("items_total"), bill.items_total, "items_total")
    if bill.discount:
        label = f"{say('discount')} {draft.notation.percent(bill.discount_rate)}"
        yield _sum(
            draft, label, bill.discount if draft.style.has_quirk("unsigned discount", 0.4) else -bill.discount
        )
    if bill.shipping:
        yield _sum(draft, say("shipping"), bill.shipping)


def _net_and_tax(draft: Draft, *, tax_in_grid: bool) -> Iterator[LabelValue]:
    bill, style, say = draft.bill, draft.style, draft.say
    if not bill.tax and style.has("total alone when untaxed", 0.5):
        return
    if not (bill.discount or bill.shipping):
        yield _sum(draft, say.label("subtotal"), bill.subtotal, "subtotal")
        if style.has_quirk("empty sums", 0.08):
            yield _sum(draft, say("discount"), ZERO)
    elif not style.has("no net after adjustments", 0.4):
        yield _sum(draft, say("net"), bill.subtotal, "subtotal")
    if tax_in_grid or style.totals == "across" or style.has_quirk("tax without its rate", 0.2):
        yield _sum(draft, say("tax_total"), bill.tax, "tax")
        return
    draft.printed.add("tax")
    rows = [row for band in bill.tax_bands for row in _band_rows(draft, band)]
    yield from rows
    if len(rows) > 1 and style.has("tax total", 0.4):
        yield _sum(draft, say("tax_total"), bill.tax)


def _band_rows(draft: Draft, band: TaxBand) -> Iterator[LabelValue]:
    percent = draft.notation.percent
    if draft.style.country == "IN" and band.tax and not draft.style.has("interstate supply", 0.4):
        central = round_cents(band.tax / 2)
        yield _sum(draft, f"CGST @ {percent(band.rate / 2)}", central)
        yield _sum(draft, f"SGST @ {percent(band.rate / 2)}", band.tax - central)
    elif draft.style.has("tax with its base", 0.25):
        label = draft.say("tax_on", rate=percent(band.rate), base=draft.figure(band.net, "sums"))
        yield _sum(draft, label, band.tax)
    else:
        yield _sum(draft, draft.say("tax_at", rate=percent(band.rate)), band.tax)


def _included_tax(draft: Draft) -> Iterator[LabelValue]:
    for band in draft.bill.tax_bands:
        yield _sum(draft, draft.say("tax_included", rate=draft.notation.percent(band.rate)), band.tax, "tax")
    if draft.style.has("net under a gross total", 0.5):
        yield _sum(draft, draft.say("net"), draft.bill.subtotal, "subtotal")


def _after_tax(draft: Draft) -> Iterator[LabelValue]:
    if draft.bill.untaxed_shipping:
        yield _sum(draft, draft.say("shipping"), draft.bill.untaxed_shipping)
    if draft.bill.rounding:
        yield _sum(draft, draft.say("rounding"), draft.bill.rounding)


def _total(draft: Draft) -> LabelValue:
    bill, style = draft.bill, draft.style
    key = "total" if draft.kind == "invoice" else "any_total"
    if draft.kind == "credit_note" and style.has("credit total", 0.6):
        key = "credit_total"
    elif (
        draft.kind == "invoice"
        and bill.amount_due == bill.total
        and style.has_quirk("total labelled as due", 0.2)
    ):
        key = "amount_due"
    if style.currency_mark in ("code", "heading") and style.has("currency in the total's label", 0.5):
        draft.printed.add("currency")
        return LabelValue(
            f"{draft.say(key)} {bill.currency}", draft.notation.amount(bill.total * draft.sign), True
        )
    return LabelValue(draft.say.label(key), draft.money(bill.total), True)


def list_deductions(draft: Draft) -> Iterator[LabelValue]:
    bill, style = draft.bill, draft.style
    repeats = style.has("amount due repeats the total", 0.2) and not style.has_quirk(
        "total labelled as due", 0.2
    )
    if bill.amount_due == bill.total and not (repeats and draft.kind == "invoice"):
        return
    if bill.withheld:
        yield _sum(draft, draft.say("withheld"), -bill.withheld)
    if bill.prepaid or style.has_quirk("nothing paid yet", 0.5):
        label = draft.say("deposit" if 0 < bill.prepaid < bill.total else "payment_received")
        yield _sum(draft, label, bill.prepaid if style.has("unsigned payments", 0.4) else -bill.prepaid)
    draft.printed.add("amount_due")
    yield LabelValue(draft.say("amount_due"), draft.money(bill.amount_due), True)
