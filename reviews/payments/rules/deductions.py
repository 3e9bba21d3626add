"""Find the credit notes that an invoice has already deducted, from its figures and never its wording."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from reviews.core.text import fold, identifier_key
from reviews.invoices.fields import InvoiceFields
from reviews.payments.rules.credit_netting import find_amounts_totalling

# An amount alone links an invoice to a credit note only if their dates are this close.
_EARLIEST, _LATEST_ONCE_USED = timedelta(days=-31), timedelta(days=92)
_MIN_NUMBER_DIGITS = 4  # A shorter plain number appears on any page by chance.


@dataclass(frozen=True, slots=True)
class CreditFigures:
    id: int
    number: str
    day: date | None
    gross: Decimal
    net: Decimal
    is_open: bool = True


@dataclass(frozen=True, slots=True)
class Deduction:
    amount: Decimal
    may_be_net: bool = False  # The amount comes off before tax is added.


def find_deductions(invoice: InvoiceFields) -> set[Deduction]:
    """Every amount by which the invoice asks for less than it charges."""
    total, lines = invoice.total or Decimal(0), [line.amount for line in invoice.lines]
    after_tax = [total - (invoice.amount_to_pay or 0)]
    before_tax = [-amount for amount in lines if amount < 0]
    before_tax.append(sum(before_tax, Decimal(0)))
    if invoice.subtotal is not None:
        after_tax.append(invoice.subtotal + (invoice.tax or 0) - total)
        if lines and sum(lines) != total:
            before_tax.append(sum(lines) - invoice.subtotal)
    found = {*map(Deduction, after_tax), *(Deduction(amount, may_be_net=True) for amount in before_tax)}
    return {each for each in found if each.amount > 0}


def match_credit_notes(
    invoice: InvoiceFields, text: str, credit_notes: Sequence[CreditFigures], rulings: Mapping[int, bool]
) -> dict[int, bool]:
    """By id, the credit notes that the invoice has deducted (True) or may have (False).

    A deduction is certain if the invoice quotes the credit note's number and takes off its amount. With only
    one of the two, it is unclear until a payer rules on it. `text` is the invoice's text, folded.
    """
    text = " ".join([text, *(fold(line.description) for line in invoice.lines)])
    candidates = [credit for credit in credit_notes if rulings.get(credit.id, True)]
    quoted = [each for each in candidates if each.id in rulings or _quotes_number(text, each.number, invoice)]
    found = {credit.id: True for credit in quoted if credit.id in rulings}
    unexplained = []
    for deduction in find_deductions(invoice):
        if matched := _credits_totalling(deduction, quoted):
            found |= dict.fromkeys(matched, True)
        else:
            unexplained.append(deduction)
    for credit in quoted:
        if unexplained or (credit.is_open and _prints_amount(text, credit)):
            found.setdefault(credit.id, False)
    near = [credit for credit in candidates if credit.id not in found and _is_close_in_date(credit, invoice)]
    pools = [[credit for credit in near if credit.is_open], *([each] for each in near if not each.is_open)]
    for deduction in unexplained:
        matches = filter(None, (_credits_totalling(deduction, pool) for pool in pools))
        found |= dict.fromkeys(next(matches, ()), False)
    return found


def _credits_totalling(deduction: Deduction, credit_notes: Sequence[CreditFigures]) -> list[int]:
    matched = find_amounts_totalling(deduction.amount, {credit.id: credit.gross for credit in credit_notes})
    if deduction.may_be_net and not matched:
        return find_amounts_totalling(deduction.amount, {credit.id: credit.net for credit in credit_notes})
    return matched


def _is_close_in_date(credit: CreditFigures, invoice: InvoiceFields) -> bool:
    if not (credit.day and invoice.invoice_date):
        return credit.is_open
    later_by = invoice.invoice_date - credit.day
    return later_by >= _EARLIEST and (credit.is_open or later_by <= _LATEST_ONCE_USED)


def _quotes_number(text: str, number: str, invoice: InvoiceFields) -> bool:
    key = identifier_key(number)
    is_distinctive = len(key) >= (_MIN_NUMBER_DIGITS if key.isdecimal() else 2)
    return is_distinctive and key != identifier_key(invoice.invoice_number) and _contains(text, fold(key))


def _prints_amount(text: str, credit: CreditFigures) -> bool:
    amounts = (credit.gross, credit.gross.normalize(), credit.net, credit.net.normalize())
    return any(_contains(text, identifier_key(f"{amount:f}")) for amount in amounts)


def _contains(text: str, characters: Iterable[str]) -> bool:
    """Whether the text has these characters as a whole word, however spaced or punctuated."""
    pattern = r"[\W_]{0,3}".join(map(re.escape, characters))
    return bool(re.search(f"(?<![a-z0-9]){pattern}(?![a-z0-9])", text))
