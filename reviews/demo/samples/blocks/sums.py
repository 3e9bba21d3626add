"""Lists the sums that a document states, in their order and with their labels."""

from decimal import Decimal

from reviews.demo.samples.bill import TaxBand
from reviews.demo.samples.draft import Draft, LabelValue


def list_sums(draft: Draft) -> list[LabelValue]:
    sums = []
    if not shows_total_alone(draft):
        sums += [subtotal_row(draft), *(tax_row(draft, band) for band in draft.bill.tax_bands)]
    sums.append(total_row(draft))
    if repeats_total(draft):
        sums.append(amount_due_row(draft))
    return sums


def shows_total_alone(draft: Draft) -> bool:
    return not draft.bill.tax and draft.style.has("total alone when untaxed", 0.5)


def repeats_total(draft: Draft) -> bool:
    """Whether an amount due is printed even if it equals the total."""
    return total_key(draft) == "total" and draft.style.has("amount due repeats the total", 0.2)


def sum_row(draft: Draft, label: str, amount: Decimal, answers: str = "") -> LabelValue:
    if answers:
        draft.printed.add(answers)
    return LabelValue(label, draft.figure(amount, "sums"))


def subtotal_row(draft: Draft) -> LabelValue:
    return sum_row(draft, draft.say.label("subtotal"), draft.bill.subtotal, "subtotal")


def tax_row(draft: Draft, band: TaxBand) -> LabelValue:
    rate = draft.notation.percent(band.rate)
    if draft.style.has("tax with its base", 0.25):
        label = draft.say("tax_on", rate=rate, base=draft.figure(band.net, "sums"))
    else:
        label = draft.say("tax_at", rate=rate)
    return sum_row(draft, label, band.tax, "tax")


def total_key(draft: Draft) -> str:
    """The key of the phrase that labels the total."""
    bill, style = draft.bill, draft.style
    if draft.kind == "invoice":
        as_due = bill.amount_due == bill.total and style.has_quirk("total labelled as due", 0.2)
        return "amount_due" if as_due else "total"
    return "credit_total" if draft.kind == "credit_note" and style.has("credit total", 0.6) else "any_total"


def total_row(draft: Draft) -> LabelValue:
    return LabelValue(draft.say.label(total_key(draft)), draft.money(draft.bill.total), strong=True)


def amount_due_row(draft: Draft) -> LabelValue:
    draft.printed.add("amount_due")
    return LabelValue(draft.say("amount_due"), draft.money(draft.bill.amount_due), strong=True)
