"""Decides which files of a mail are invoices, and which only support one.

Filing a real invoice away would lose it, while leaving a timesheet costs a click. So a doubtful file stays.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Postfix, Prefix

from extraction.reading import Kind, Reading
from extraction.values.identifiers import shape
from reviews.checks.rules.low_confidence import Thresholds, is_clearly_not_an_invoice
from reviews.core.text import fold, identifier_key, name_key

NOTICES = ("statement", "reminder")
_BILL_TITLES = ("invoice", "receipt", "credit_note")
_PAYMENT_FIELDS = ("invoice_number", "currency", "total")
_PAYEE_FIELDS = ("iban", "account_number")
_ASKS_FOR_MONEY = ("pro_forma", "remittance")  # The second is also the title of a request for payment.
_AMOUNT = re.compile(r"(?<![\d.,/-])(?:\d{1,3}(?:[.,' ]\d{3})+(?:[.,]\d\d)?|\d+[.,]\d\d)(?![.,/-]?\d)")
_YEAR = re.compile(r"20\d\d")
_MAX_REFERENCES = 900  # Within every database's limit on the parameters of a query.


@dataclass(frozen=True, slots=True)
class ReadFile:
    """One file of a mail, once it has been read."""

    invoice_id: int
    reading: Reading
    text: str
    is_picture: bool = False

    @property
    def number(self) -> str:
        return _value_key(self.reading, "invoice_number")


def quoted_numbers(text: str) -> set[str]:
    """Everything in the text that could be an invoice number, even one printed with a space in it."""
    keys = [identifier_key(word) for word in text.split()]
    return {key for key in (*keys, *map("".join, pairwise(keys))) if any(map(str.isdigit, key))}


def longest_quoted_numbers(text: str) -> list[str]:
    return sorted(quoted_numbers(text), key=len, reverse=True)[:_MAX_REFERENCES]


def numbers_like(number: str, text: str) -> set[str]:
    """The keys of the words in a folded text that could be from the same series as this invoice number."""
    model = max(fold(number).split() or [""], key=len)
    words = {word.strip("#.,:;()") for word in text.split()}
    alike = {
        identifier_key(word)
        for word in words
        if shape(word) == shape(model)
        and len(word) == len(model)
        and Prefix.similarity(word, model) + Postfix.similarity(word, model) >= len(model) / 3
        and not _YEAR.fullmatch(word)
    }
    return {identifier_key(number).replace(identifier_key(model), key) for key in alike}


def amounts_in(text: str) -> set[str]:
    """The digits of everything that is written like a sum of money, in any language."""
    return {re.sub(r"\D", "", amount) for amount in _AMOUNT.findall(text)}


def is_same_bill(xml: Reading, printed: Reading, text: str) -> bool:
    """Whether an e-invoice and a page that came with it are one bill, even if they disagree on something."""
    if printed.kind is Kind.OTHER or not (number := _value_key(xml, "invoice_number")):
        return False
    same_total = _same_value(xml, printed, "total")
    if _value_key(printed, "invoice_number") == number:
        return (same_total and printed.kind is xml.kind) or _same_supplier(xml, printed)
    own_number = printed.fields.get("invoice_number")
    may_be_misread = own_number is None or own_number.confidence < 0.5
    return may_be_misread and same_total and printed.kind is xml.kind and number in quoted_numbers(text)


def is_only_a_notice(reading: Reading, thresholds: Thresholds) -> bool:
    is_a_notice = is_clearly_not_an_invoice(reading, thresholds) and reading.title in NOTICES
    return is_a_notice and not reading.several_invoices


def has_no_invoice_data(file: ReadFile) -> bool:
    """True of a logo or a portfolio's cover: no invoice title, number or amount."""
    reading = file.reading
    has_figures = bool(reading.value("total") or amounts_in(file.text))
    is_titled = reading.title in _BILL_TITLES and bool(file.number)
    return reading.kind is Kind.OTHER and not (has_figures or is_titled or reading.several_invoices)


def printed_copy_of(file: ReadFile, files: Sequence[ReadFile]) -> ReadFile | None:
    """For a standalone e-invoice, the printed file that its data has been merged into."""
    if file.reading.page_count:
        return None
    stated = {name: file.reading.value(name) for name in (*_PAYMENT_FIELDS, "supplier_name", "amount_due")}
    for other in files:
        reading = other.reading
        has_its_data = all(reading.value(name) == value for name, value in stated.items() if value)
        if reading.page_count and reading.transcript == file.reading.transcript and has_its_data:
            return other
    return None


def bills_among(files: Sequence[ReadFile], thresholds: Thresholds) -> list[ReadFile]:
    """The files that are clearly bills or, if there are none, those with a number, currency and total."""
    payable = [f for f in files if f.reading.kind is not Kind.OTHER and not printed_copy_of(f, files)]
    titled = [file for file in payable if _is_titled_a_bill(file.reading)]
    complete = [file for file in payable if all(map(file.reading.value, _PAYMENT_FIELDS))]
    sure = [file for file in complete if file.reading.kind_confidence >= thresholds.key_fields]
    return [file for file in payable if file in titled or file in sure] or complete


def supported_bill(file: ReadFile, bills: Sequence[ReadFile], thresholds: Thresholds) -> ReadFile | None:
    """The bill that this file supports: the one that it quotes, or else its supplier's first."""
    if file in bills or not bills or not _asks_for_no_payment(file, bills, thresholds):
        return None
    if named := _quoted_bill(file, bills):
        return named
    first, *others = bills
    return first if all(_same_supplier(first.reading, other.reading) for other in others) else None


def _quoted_bill(file: ReadFile, bills: Sequence[ReadFile]) -> ReadFile | None:
    quoted = quoted_numbers(file.text)
    return next((bill for bill in bills if bill.number in quoted), None)


def _asks_for_no_payment(file: ReadFile, bills: Sequence[ReadFile], thresholds: Thresholds) -> bool:
    reading = file.reading
    if reading.several_invoices or _is_titled_a_bill(reading):
        return False
    if not file.text.strip():  # A blank PDF may be an illegible scan.
        return file.is_picture
    is_clear = is_clearly_not_an_invoice(reading, thresholds)
    if _may_ask_for_money(file, bills):
        return False
    if is_clear and reading.title:
        return True
    has_own_number = bool(file.number) and all(file.number != bill.number for bill in bills)
    says_it_is_a_bill = reading.title in _BILL_TITLES and reading.kind is not Kind.OTHER
    if has_own_number or (says_it_is_a_bill and not _quoted_bill(file, bills)):
        return False
    has_a_price = bool(reading.value("total") and reading.value("currency"))
    return is_clear or not has_a_price or (bool(reading.title) and reading.title not in NOTICES)


def _may_ask_for_money(file: ReadFile, bills: Sequence[ReadFile]) -> bool:
    """The file quotes none of the bills, and has unexplained amounts or its own bank account."""
    reading = file.reading
    if _quoted_bill(file, bills) or not (reading.value("total") or amounts_in(file.text)):
        return False
    if any(
        _value_key(reading, name) and not any(_same_value(reading, b.reading, name) for b in bills)
        for name in _PAYEE_FIELDS
    ):
        return True
    is_dated_or_priced = bool(
        reading.value("invoice_date") or reading.value("currency") or amounts_in(file.text)
    )
    return reading.title in _ASKS_FOR_MONEY or (not reading.title and is_dated_or_priced)


def _is_titled_a_bill(reading: Reading) -> bool:
    """A timesheet's heading can quote the word, so a title counts only with a price under it."""
    has_a_price = reading.value("total") and (reading.value("currency") or reading.kind_confidence >= 0.9)
    is_titled = reading.title in _BILL_TITLES and reading.kind is not Kind.OTHER
    return bool(reading.transcript or (is_titled and has_a_price))


def _same_supplier(one: Reading, other: Reading) -> bool:
    names = {name_key(reading.value("supplier_name") or "") for reading in (one, other)}
    return _same_value(one, other, "supplier_tax_id") or (len(names) == 1 and names != {""})


def _same_value(one: Reading, other: Reading, name: str) -> bool:
    return bool(_value_key(one, name)) and _value_key(one, name) == _value_key(other, name)


def _value_key(reading: Reading, name: str) -> str:
    return identifier_key(reading.value(name) or "")
