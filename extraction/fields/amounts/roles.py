"""Reads an amount's role from its label: "Total excl. VAT" is the net, and "Total VAT" the tax."""

from dataclasses import dataclass
from enum import StrEnum

from extraction.fields.cells import Span
from extraction.values.text import count_letters


class Role(StrEnum):
    """Most values are concepts of the vocabulary."""

    NONE = ""
    ITEM = "item"
    MEASURE = "measure"  # A quantity or weight, not money.
    SUBTOTAL = "subtotal"
    NET = "net"
    BASE = "base"  # What one rate of tax is charged on.
    TAX = "tax"
    TOTAL = "total"
    GRAND_TOTAL = "grand_total"
    GROSS = "gross"
    CURRENT = "current"  # This period's charges, on a bill that carries a balance.
    AMOUNT_DUE = "amount_due"
    PAID = "paid"
    PREVIOUS = "previous"
    DISCOUNT = "discount"
    EARLY_PAYMENT = "early_payment"
    CHARGE = "charge"
    ROUNDING = "rounding"
    WITHHELD = "withheld"
    CARRIED = "carried"
    TENDERED = "tendered"
    AMOUNT = "amount"
    IN_CREDIT = "in_credit"  # What the supplier owes, after more was paid than the total.
    DUE_LATER = "due_later"  # The part of the total that is not asked for yet.
    UNCHARGED_TAX = "uncharged_tax"  # Shown for information, as under the reverse charge.


TOTALS = (Role.TOTAL, Role.GRAND_TOTAL, Role.GROSS, Role.CURRENT, Role.AMOUNT_DUE)
UNNAMED = (Role.NONE, Role.ITEM, Role.AMOUNT)
DEDUCTIONS = (Role.PAID, Role.WITHHELD)
# Where a label mentions several, the earliest here decides.
_PRECEDENCE = (
    Role.CARRIED, Role.PREVIOUS, Role.EARLY_PAYMENT, Role.WITHHELD, Role.IN_CREDIT, Role.DUE_LATER,
    Role.AMOUNT_DUE, Role.ROUNDING, Role.CURRENT, Role.PAID, Role.TAX, Role.DISCOUNT, Role.CHARGE, Role.BASE,
    Role.GROSS, Role.NET, Role.SUBTOTAL, Role.GRAND_TOTAL, Role.MEASURE, Role.TOTAL, Role.TENDERED,
    Role.AMOUNT,
)  # fmt: skip
_SUMS = frozenset({Role.TOTAL, Role.GRAND_TOTAL, Role.AMOUNT, Role.NET, Role.SUBTOTAL, Role.GROSS})
_DOCUMENTS = ("invoice", "invoice_number", "credit_note", "credit_number")
_QUALIFIERS = frozenset({"including", "excluding"})
_IDENTIFIERS = frozenset("tax_id company_id other_number phone invoice_number number iban".split())


@dataclass(frozen=True, slots=True)
class LabelWording:
    text: str = ""
    role: Role = Role.NONE
    known: bool = False  # The vocabulary knows nearly every word, so this is no item's description.
    says_total: bool = False


UNLABELLED = LabelWording()


def read_wording(*spans: Span) -> LabelWording:
    mentions, letters, known = [], 0, 0
    for span in spans:
        cell, start, end, within = span.cell, span.start, span.end, span.mentions
        signs = (cell.text[sign.start : sign.end] for sign in cell.signs if start <= sign.start < end)
        mentions += [found.concepts for found in within]
        letters += count_letters(span.text) - sum(map(count_letters, signs))
        known += sum(count_letters(cell.text[found.start : found.end]) for found in within)
    if letters <= 0:
        return UNLABELLED
    role = Role.NONE if mentions and mentions[-1] <= _IDENTIFIERS else _qualified_role(mentions)
    is_prose = sum("prose" in concepts for concepts in mentions) > 1
    return LabelWording(
        " ".join(span.text for span in spans).strip(" :.$€£"),
        role,
        known=letters - known <= max(3, letters / 4) and not is_prose,
        says_total=any(concepts & {"total", "grand_total"} for concepts in mentions),
    )


def _qualified_role(mentions: list[frozenset[str]]) -> Role:
    split = next((index for index, concepts in enumerate(mentions) if concepts & _QUALIFIERS), len(mentions))
    role, qualifier = _plain_role(mentions[:split]), frozenset().union(*mentions[split:])
    if not qualifier:
        return role
    excludes = "excluding" in mentions[split]
    if not role:
        return Role.NET if excludes and "tax" in qualifier else _plain_role(mentions[split:])
    if excludes and (role in _SUMS or role is Role.AMOUNT_DUE):
        return Role.NET if "tax" in qualifier or len(mentions) == split + 1 else Role.SUBTOTAL
    return Role.GROSS if role in _SUMS and role is not Role.SUBTOTAL and "tax" in qualifier else role


def _plain_role(mentions: list[frozenset[str]]) -> Role:
    places = {
        concept: index for index, concepts in reversed(list(enumerate(mentions))) for concept in concepts
    }
    role = next((role for role in _PRECEDENCE if role in places), Role.NONE)
    if "tax_included" in places and role is not Role.AMOUNT_DUE:
        return Role.GROSS if role in _SUMS else Role.TAX  # Alone, "VAT included" labels the tax.
    if role is Role.DISCOUNT and max(places.get(title, -1) for title in _DOCUMENTS) > places[role]:
        return Role.PAID  # As in "Less interim invoice 12" and "Less credit note 7".
    if role is Role.DUE_LATER and Role.AMOUNT_DUE not in places:
        return _plain_role([concepts - {role} for concepts in mentions])
    if role in (Role.TAX, Role.DISCOUNT, Role.CHARGE):
        # "Subtotal after discount" and "Net at 20% VAT" are what their first word says.
        leading = (
            (Role.SUBTOTAL, Role.NET, Role.BASE) if role is Role.TAX else (Role.SUBTOTAL, Role.GRAND_TOTAL)
        )
        return next((first for first in leading if places.get(first, len(mentions)) < places[role]), role)
    return role
