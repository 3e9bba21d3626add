"""Applies a model's answer to a reading, within strict rules.

The sender writes the text that the model reads, so the sender can dictate the answer. An answer therefore
saves a reviewer typing, but never saves the review:

1. A value counts only if it is printed on the page.
2. No confidence ever rises, not even when the model agrees with the reader.
3. A value from the model has confidence 0, which is below every threshold.
4. The model is asked only about fields in which low confidence sends an invoice to review.
5. It never raises the amount due, or replaces another payee's account. It cannot touch the payment method,
   the list of accounts or the remarks.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

from extraction.hints import Buyer
from extraction.llm.prompt import QUESTIONS
from extraction.locating import PrintedPlace, ValueLocator, same_value
from extraction.reading import (
    AMOUNT_FIELDS,
    DATE_FIELDS,
    Field,
    Reading,
    as_alternative,
    has_other_payee,
)
from extraction.values.amounts import format_amount, parse_amount
from extraction.values.dates import possible_dates
from extraction.values.identifiers import compact, is_iban
from extraction.values.text import fold

ASKABLE_FIELDS = tuple(QUESTIONS)
_MORE_LIKELY_RIGHT = 0.5  # From this confidence on, the reader's value stays and the model's is a runner-up.
_SUGGESTED = "The model suggested this value from the page. Check that it is the right one."


def apply_answer(reading: Reading, answer: Mapping[str, str], buyer: Buyer) -> Reading:
    locator, fields = ValueLocator(reading.pages), dict(reading.fields)
    for name, text in answer.items():
        found = _locate_suggestion(name, text, locator)
        if found and not _is_the_buyers(name, found.value, buyer):
            fields[name] = _merge_suggestion(name, fields[name], found, reading) if name in fields else found
    return replace(reading, fields=fields)


def _locate_suggestion(name: str, text: str, locator: ValueLocator) -> Field | None:
    value = _canonical_value(name, text)
    places = locator.find(name, value) if value else []
    for place in reversed(places) if name in AMOUNT_FIELDS else places:
        printed = _as_printed(text, place) if name in {"supplier_name", "invoice_number"} else value
        if printed:
            return Field(printed, 0.0, place.page, place.box, _SUGGESTED, "model")
    return None


def _canonical_value(name: str, text: str) -> str | None:
    if name in AMOUNT_FIELDS:
        amount = parse_amount(text, ".")
        return None if amount is None else format_amount(abs(amount))
    if name in DATE_FIELDS:
        dates = possible_dates(text)
        return dates[0].isoformat() if len(dates) == 1 else None
    if name == "iban":
        return compact(text) if is_iban(text) else None
    return text.upper() if name == "currency" else text


def _as_printed(text: str, place: PrintedPlace) -> str | None:
    """The page's own characters, so that a model cannot slip in punctuation of its own."""
    match = re.search(r"\s?".join(map(re.escape, "".join(fold(text).split()))), fold(place.text))
    return place.text[match.start() : match.end()] if match else None


def _is_the_buyers(name: str, value: str, buyer: Buyer) -> bool:
    own = {"supplier_name": (buyer.name,), "iban": buyer.ibans}.get(name, ())
    return any(same_value(name, value, ours) for ours in own)


def _merge_suggestion(name: str, read: Field, suggested: Field, reading: Reading) -> Field:
    if same_value(name, read.value, suggested.value):
        return replace(read, reason=f"{read.reason} The model read the same value.".strip())
    others = [other for other in read.alternatives if not same_value(name, other.value, suggested.value)]
    if read.confidence < _MORE_LIKELY_RIGHT and not _must_keep_value(name, read, suggested, reading):
        return replace(suggested, alternatives=(as_alternative(read, read.confidence), *others))
    reason = f"{read.reason} The model suggested another value.".strip()
    return replace(read, reason=reason, alternatives=(as_alternative(suggested, 0.0), *others))


def _must_keep_value(name: str, read: Field, suggested: Field, reading: Reading) -> bool:
    if name == "amount_due":
        return Decimal(read.value) < Decimal(suggested.value)
    return name == "iban" and has_other_payee(reading)
