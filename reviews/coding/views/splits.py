"""What the review page says under the splits, as they are typed."""

import json
from dataclasses import dataclass

from reviews.coding.forms import typed_as
from reviews.coding.rules import Coding, allocate, describe_splits, imbalance, in_percentages
from reviews.coding.selectors import chart_for, supplier_coding
from reviews.core import money
from reviews.invoices.models import Invoice


@dataclass(frozen=True, slots=True)
class SplitNotes:
    amounts: str  # What each split comes to, once they balance.
    is_usual: bool
    usual: str  # The supplier's usual coding, if it is another.
    usual_rows: str  # The same as JSON, to fill the rows with.
    can_become_usual: bool


def notes(invoice: Invoice, typed: Coding, *, has_supplier: bool) -> SplitNotes:
    usual, total, currency = supplier_coding(invoice.supplier_id), invoice.total, invoice.currency
    amounts = []
    if len(typed) > 1 and total is not None and not imbalance(typed, total, currency):
        amounts = [money.show(amount, currency) for amount in allocate(typed, total, currency)]
    is_usual = in_percentages(typed, total) == usual
    return SplitNotes(
        amounts=" + ".join(amounts),
        is_usual=is_usual and bool(usual),
        usual="" if is_usual else "; ".join(describe_splits(usual, chart_for(usual))),
        usual_rows=json.dumps(list(map(typed_as, usual))),
        can_become_usual=has_supplier and bool(typed) and not is_usual,
    )
