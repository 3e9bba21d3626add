"""Finds the payment method that a document states."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from extraction.payment.statements import MEANS, SURE, UNSURE, PaymentStatement, amounts_in
from extraction.reading import Field, Remark, Topic
from extraction.values.dates import find_dates
from extraction.values.text import fold

_SHORT = 6  # Words in a heading, or in the value of a label.


class _Evidence(IntEnum):
    HINT = 0  # The means is named, in words that we do not know.
    HEADING = 1  # "Payment by card" may also head one of several ways to pay.
    LABEL = 2
    SENTENCE = 3


class _MethodClaim(NamedTuple):
    means: str
    evidence: _Evidence
    statement: PaymentStatement


def find_method(
    statements: Sequence[PaymentStatement], total: Decimal | None, *, is_paid: bool
) -> Field | None:
    claims = _valid_claims(statements, total)
    transfer = next((claim for claim in claims if claim.means == "transfer"), None)
    other = next((claim for claim in claims if claim.means in {"card", "direct_debit"}), None)
    if not other:
        return transfer.statement.to_field("transfer", SURE) if transfer else None
    doubt = ""
    is_an_option = other.evidence is _Evidence.SENTENCE and any(s.has("options") for s in statements)
    if other.evidence is _Evidence.HINT:
        doubt = "Check whether that applies to this invoice."
    elif _has_failed(statements):
        doubt = "The document also says that a payment failed."
    elif (
        transfer
        and not (is_paid or is_an_option)
        and transfer.evidence >= min(other.evidence, _Evidence.LABEL)
    ):
        doubt = "The document also asks for a transfer."
    return other.statement.to_field(other.means, UNSURE if doubt else SURE, doubt)


def find_cash_terms(statements: Sequence[PaymentStatement], total: Decimal | None) -> Iterator[Remark]:
    """Cash is not a `PaymentMethod`, and may have been paid already."""
    claims = _valid_claims(statements, total)
    if cash := next((claim for claim in claims if claim.means == "cash"), None):
        yield cash.statement.to_remark(Topic.PAYMENT_TERM)


def _valid_claims(statements: Sequence[PaymentStatement], total: Decimal | None) -> list[_MethodClaim]:
    """The strongest claim first, without those that the rest of the document explains away."""
    claims = [claim for statement in statements if (claim := _read_claim(statement, total))]
    asks_for_transfer = any(claim.means == "transfer" for claim in claims)
    headed = {claim.means for claim in claims if claim.evidence is _Evidence.HEADING}
    bare = {means for s in statements if s.is_only(*MEANS) for means in s.concepts.intersection(MEANS)}
    least = _Evidence.HINT
    if asks_for_transfer and _has_failed(statements):
        least = _Evidence.SENTENCE
    elif len(headed) > 1 or len(bare) > 1 or any(statement.has("options") for statement in statements):
        least = _Evidence.LABEL
    elif asks_for_transfer:
        least = _Evidence.HEADING
    standing = (claim for claim in claims if claim.evidence >= least or claim.means == "transfer")
    return sorted(standing, key=lambda claim: -claim.evidence)


def _has_failed(statements: Sequence[PaymentStatement]) -> bool:
    return any(statement.asserts("failed") and not statement.has("fee", "if") for statement in statements)


def _read_claim(statement: PaymentStatement, total: Decimal | None) -> _MethodClaim | None:
    named = [means for means in MEANS if statement.asserts(means)]
    is_about_another = statement.has("failed", "earlier")
    if statement.asserts("collected", "was_collected") and not is_about_another:
        means = "card" if "card" in named else "direct_debit"
        return _MethodClaim(
            means, _Evidence.HINT if statement.has("if", "later") else _Evidence.SENTENCE, statement
        )
    if statement.asserts("please_transfer") and (is_about_another or named in ([], ["transfer"])):
        return _MethodClaim("transfer", _Evidence.SENTENCE, statement)
    if is_about_another or statement.has("options", "fee"):
        return None
    if statement.asserts("mandate") and _has_mandate_reference(statement):
        return _MethodClaim("direct_debit", _Evidence.LABEL, statement)
    if not named:
        return None
    evidence = _weigh_evidence(statement, named[0], total)
    is_a_choice = len(named) > 1 and not {"card", "direct_debit"}.issuperset(named)
    if is_a_choice or statement.has("if", "later", "part", "or"):
        is_open = evidence is not None and "direct_debit" in named and not statement.has("or")
        return _MethodClaim("direct_debit", _Evidence.HINT, statement) if is_open else None
    return None if evidence is None else _MethodClaim(named[0], evidence, statement)


def _weigh_evidence(statement: PaymentStatement, means: str, total: Decimal | None) -> _Evidence | None:
    sentence, is_short = statement.sentence, len(statement.words) <= _SHORT
    row = " ".join((sentence.text, *sentence.after))
    if statement.asserts("pays_by", "paid_by", "paid", "received", "refunded"):
        return _Evidence.SENTENCE
    if means != "transfer" and statement.asserts("do_not_pay"):
        return _Evidence.SENTENCE if means == "direct_debit" else None
    if sentence.labelled or statement.has("method", "ticked") or _is_labelled(statement):
        return _Evidence.LABEL
    if statement.asserts("payment_by") and (is_short or means == "direct_debit"):
        return _Evidence.HEADING
    if means == "card":
        is_specific = total in amounts_in(row) or re.fullmatch(r"\D+ \d{4}", row)
        is_a_payment = is_specific and statement.is_only("card", "card_number", "payment_by")
        return _Evidence.LABEL if is_a_payment or statement.asserts("card_number") else None
    if means == "direct_debit":
        is_dated = is_short and bool(find_dates(fold(row)))
        is_another_amount = amounts_in(row) and total not in amounts_in(row)
        if not is_another_amount:
            return _Evidence.HEADING if is_dated or amounts_in(row) else _Evidence.HINT
    return None


def _is_labelled(statement: PaymentStatement) -> bool:
    before, above = statement.beside(statement.sentence.before), statement.beside(statement.sentence.above)
    labels = ("method", "payment_by", "paid_by")
    is_a_list = statement.beside(statement.sentence.below).is_only(*MEANS, "cheque")
    if before.is_only("ticked") or statement.sentence.before in {"X", "x"}:
        return True
    return not is_a_list and (before.is_only(*labels) or above.is_only(*labels))


def _has_mandate_reference(statement: PaymentStatement) -> bool:
    """A mandate that is yet to be signed has no reference."""
    sentence = statement.sentence
    return any(map(str.isdigit, " ".join((sentence.text, *(sentence.after[:1] or [sentence.below])))))
