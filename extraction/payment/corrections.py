"""Finds whether a document corrects or replaces an earlier invoice, and which."""

import re
from collections.abc import Iterator, Sequence

from extraction.payment.statements import UNSURE, PaymentStatement, amounts_in
from extraction.reading import Field, Kind, Reading, Remark, Topic, as_alternative
from extraction.values.dates import find_dates
from extraction.values.text import fold, squash

_NUMBER = re.compile(r"(?:\b[A-Z]{2,4} )?(?=[\w./-]{0,30}\d)\w[\w./-]{0,40}")
_TITLE_WORDS = 12


def find_correction(statements: Sequence[PaymentStatement], reading: Reading) -> Iterator[Remark]:
    """Every credit note corrects, so it counts only if it replaces or may be an invoice."""
    is_plain_credit = reading.kind is Kind.CREDIT_NOTE and reading.kind_confidence >= 0.9
    said = [
        statement
        for statement in statements
        if not statement.has("not_a_bill")
        and (_replaces(statement) or (not is_plain_credit and _corrects(statement)))
    ]
    if not said:
        return
    read = reading.fields.get("invoice_number")
    own = squash(read.value) if read and not (read.confidence <= UNSURE and read.alternatives) else ""
    numbered = (
        (statement, number)
        for statement in sorted(said, key=lambda statement: not statement.has("replaces", "corrects"))
        for number in _quoted_numbers(statement)
        if squash(number) != own
    )
    quoted = (
        (said[0], number)
        for statement in statements
        if statement.has("original")
        for number in _quoted_numbers(statement)
        if squash(number) != own
    )
    statement, number = next(numbered, None) or next(quoted, (said[0], ""))
    yield statement.to_remark(Topic.CORRECTS, number)


def fix_invoice_number(read: Field, correction: Remark) -> Field:
    """The reader may have taken the earlier invoice's number for this one's."""
    if read.value != correction.value or not read.alternatives:
        return read
    other = read.alternatives[0]
    earlier = as_alternative(read, other.confidence)
    reason = f"The document also gives {read.value}, which seems to be the invoice being corrected."
    return Field(other.value, UNSURE, other.page, other.box, reason, read.source, (earlier,))


def _replaces(statement: PaymentStatement) -> bool:
    beside = "".join(statement.sentence.after[:1])
    is_a_label = statement.is_only("replaces_label") and _NUMBER.fullmatch(beside) and not amounts_in(beside)
    return bool(is_a_label or statement.asserts("replaces"))


def _corrects(statement: PaymentStatement) -> bool:
    title = statement.asserts("corrected")
    is_a_title = title is not None and title.words[0] < 2 and len(statement.words) <= _TITLE_WORDS
    return (is_a_title and not statement.has("later", "if")) or bool(statement.asserts("corrects"))


def _quoted_numbers(statement: PaymentStatement) -> Iterator[str]:
    """What may be an invoice's number, after the phrase or else inside it, or in the next cell."""
    concepts = ("replaces", "replaces_label", "corrects", "original", "corrected")
    mention = next(m for concept in concepts for m in statement.mentions if m.concept == concept)
    sentence = statement.sentence
    texts = [statement.text_after(mention), sentence.text[statement.words[mention.words[0]].start() :]]
    if mention.concept != "corrected":
        is_a_label = len(statement.words) < 6
        texts += [*(sentence.after[:1] or [sentence.below])] if is_a_label else [sentence.text]
    for text in texts:
        dates = find_dates(fold(text))
        for found in _NUMBER.finditer(text):
            is_a_date = any(day.start <= found.start() and found.end() <= day.end + 1 for day in dates)
            if not is_a_date and not amounts_in(text[found.start() : found.end() + 3]):
                yield re.sub(r"^(?:NO|NR) ", "", found[0]).rstrip("./-")
