"""Finds statements that a document is paid or refunded, so that nothing is due."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from extraction.fields.vocabulary import find_mentions
from extraction.payment.statements import MEANS, SURE, UNSURE, PaymentStatement, amounts_in
from extraction.reading import Alternative, Field, Kind, Reading, Remark, Topic, as_alternative
from extraction.values.dates import find_dates
from extraction.values.text import fold, squash

NOTHING = "0.00"
_NUMBER = re.compile(r"[ .:#]{1,3}(\S{0,20}\d\S{0,20})")
_WHOLE_AMOUNT = re.compile(r"\D{0,5}([0-9]{1,3}(?:[., ']?[0-9]{3}){0,3})\D{0,6}")
_NOTICE = "The payment QR code is for 0.00, which marks a notice that is not to be paid."


class NothingDue(NamedTuple):
    """A sign that nothing is due."""

    field: Field
    may_be_partial: bool = False  # Some payment is mentioned, which may be only a deposit.


def find_nothing_due(
    statements: Sequence[PaymentStatement], reading: Reading, *, is_collected: bool, has_history: bool
) -> NothingDue | None:
    """`has_history`: an earlier balance is shown, so a payment that is mentioned is probably of that."""
    total = Decimal(reading.value("total") or 0)
    if reading.kind is Kind.CREDIT_NOTE:
        said = (s for s in statements if s.asserts("refunded") or s.is_only("refund_stamp", "status"))
        done = (s for s in said if s.has("refunded", "refund_stamp") and not s.has("will_refund"))
        used = (s for s in done if _is_about_the_total(s, total))
        reason = "The credit has been used, so nothing is left to deduct from an invoice."
        return next((NothingDue(s.to_field(NOTHING, SURE, reason)) for s in used), None)
    has_history = has_history or any(statement.has("earlier") for statement in statements)
    about_total = (statement for statement in statements if _is_about_the_total(statement, total))
    read = partial(_read_paid_statement, reading=reading, is_collected=is_collected, has_history=has_history)
    signs = list(filter(None, map(read, about_total)))
    signs += () if is_collected else _zero_amount_codes(reading)
    signs += () if reading.value("payment_method") == "direct_debit" else _receipt_sign(reading)
    best = max(signs, key=lambda sign: (sign.field.confidence, not sign.may_be_partial), default=None)
    if best and best.field.confidence > UNSURE and any(s.asserts("please_transfer") for s in statements):
        reason = f"{best.field.reason} The document also asks for a transfer."
        return best._replace(field=replace(best.field, confidence=UNSURE, reason=reason))
    return best


def find_refund(statements: Sequence[PaymentStatement], reading: Reading) -> list[Remark]:
    promises = (
        each
        for each in statements
        if each.asserts("will_refund")
        or (each.has("will_refund", "refunded") and each.has("future") and not each.has("if", "not", "offer"))
    )
    promise = next(promises, None) if reading.kind is Kind.CREDIT_NOTE else None
    return [promise.to_remark(Topic.REFUND)] if promise else []


def settled_amount_due(nothing_due: NothingDue, reading: Reading) -> Field:
    """A remainder that the page works out is never overruled, only put in doubt."""
    stated, nothing = reading.fields.get("amount_due"), nothing_due.field
    if not stated:
        return nothing
    value = Decimal(stated.value)
    if value <= 0:
        return nothing if not value and nothing.confidence > stated.confidence else stated
    if value == Decimal(reading.value("total") or value):
        return replace(nothing, alternatives=(_runner_up(stated, nothing),))
    if nothing_due.may_be_partial:
        return stated
    doubted = replace(stated, confidence=min(stated.confidence, UNSURE))
    reason = f"{nothing.reason} But this amount is also shown as due."
    return replace(doubted, reason=reason, alternatives=(_runner_up(nothing, doubted), *stated.alternatives))


def _runner_up(field: Field, chosen: Field) -> Alternative:
    return as_alternative(field, round(1 - chosen.confidence, 3))


def _read_paid_statement(
    statement: PaymentStatement, reading: Reading, *, is_collected: bool, has_history: bool
) -> NothingDue | None:
    def nothing(confidence: float, *, may_be_partial: bool = False) -> NothingDue:
        confidence = UNSURE if _names_another_invoice(statement, reading) else confidence
        doubt = "Check that this invoice is paid in full." if confidence < SURE else ""
        return NothingDue(statement.to_field(NOTHING, confidence, doubt), may_be_partial)

    if statement.has("earlier", "part", "failed", "fee", "if", "replaces", "corrects"):
        return None
    named = frozenset(means for means in (*MEANS, "cheque") if statement.asserts(means))
    if statement.asserts("paid"):
        return nothing(SURE)
    is_about_the_means = is_collected or statement.has("elsewhere", "cash", "cheque")
    if statement.asserts("do_not_pay") and not is_about_the_means:
        return nothing(SURE)
    if _is_a_stamp(statement):
        return nothing(SURE if statement.has("status", "yes") else UNSURE)
    if has_history:
        return None
    if statement.asserts("received", "was_collected"):
        return nothing(SURE, may_be_partial=True)
    if statement.asserts("paid_by") and not statement.has("pays_by", "collected"):
        named = named or statement.beside("".join(statement.sentence.after[:1])).concepts & {*MEANS, "cheque"}
        if named - {"direct_debit"}:  # "Paid by direct debit" says how, and not when.
            return nothing(SURE if named & {"card", "cash"} else UNSURE, may_be_partial=True)
    if statement.asserts("paid_on") or statement.asserts("thanks"):
        return nothing(UNSURE, may_be_partial=True)
    return None


def _names_another_invoice(statement: PaymentStatement, reading: Reading) -> bool:
    text, own = fold(statement.sentence.text), squash(reading.value("invoice_number") or "")
    labels = (
        m for m in find_mentions(text) if m.concepts & {"invoice", "invoice_number", "original_invoice"}
    )
    numbers = (found[1] for label in labels if (found := _NUMBER.match(text, label.end)))
    return any(
        squash(number) not in own and not find_dates(number) and not amounts_in(number) for number in numbers
    )


def _is_a_stamp(statement: PaymentStatement) -> bool:
    """The word "paid" alone or as a status, but not as a label or the heading of a column."""
    sentence = statement.sentence
    label, _, value = sentence.text.rpartition(":")
    alone = statement.beside(value)
    if label and statement.asserts("stamp") and alone.has("stamp") and alone.is_only("stamp"):
        return True  # The whole value of a label, whatever the label says.
    if not statement.asserts("stamp") or not statement.is_only("stamp", "status", "yes"):
        return False
    answer = statement.beside("".join(sentence.after[:1]))
    is_a_status = statement.has("status", "yes") or statement.beside(sentence.before).has("status")
    if is_a_status or answer.is_only("yes"):
        return True
    is_a_label = sentence.text.endswith(":") or amounts_in(f"{sentence.text} {sentence.below}")
    return not is_a_label and not sentence.after and not sentence.before


def _is_about_the_total(statement: PaymentStatement, total: Decimal) -> bool:
    """With another amount, such as 0.00, "already paid" is only that amount's label."""
    sentence = statement.sentence
    amounts = amounts_in(sentence.text)
    if statement.has("do_not_pay"):
        return not amounts - {total, Decimal(0)}
    if not amounts and not sentence.text.endswith((".", "!")) and not statement.has("in_full"):
        in_cell = _amounts_in_cell if len(sentence.after) == 1 else amounts_in  # Or else a quantity.
        beside = [found for text in sentence.after if (found := in_cell(text))]
        amounts = set().union(*beside)
        if len(beside) > 1 or len(statement.words) > 4:  # A note in the table of lines has no price.
            amounts.discard(Decimal(0))
        if not beside and len(statement.words) < 4 and len(sentence.below) < 20:
            amounts = _amounts_in_cell(sentence.below)
    return not amounts or total in amounts


def _amounts_in_cell(text: str) -> set[Decimal]:
    """A cell that holds only a number may give it without cents."""
    whole = _WHOLE_AMOUNT.fullmatch(text)
    return amounts_in(text) or ({Decimal(re.sub(r"\D", "", whole[1]))} if whole else set())


def _zero_amount_codes(reading: Reading) -> Iterator[NothingDue]:
    for page in reading.pages:
        for code in page.codes:
            if code.is_notice:
                yield NothingDue(Field(NOTHING, SURE, page.number, code.box, _NOTICE, "code"))


def _receipt_sign(reading: Reading) -> Iterator[NothingDue]:
    has_a_slip = any(page.codes for page in reading.pages)  # A Swiss QR-bill has a part headed "Receipt".
    if reading.title == "receipt" and not has_a_slip and (total := reading.fields.get("total")):
        due = reading.fields.get("amount_due")
        is_asked_for = Decimal(due.value) > 0 if due else "due_date" in reading.fields
        reason = "Nothing is due, because the document is a receipt."
        field = Field(NOTHING, UNSURE if is_asked_for else SURE, total.page, total.box, reason, "derived")
        yield NothingDue(field, may_be_partial=True)
