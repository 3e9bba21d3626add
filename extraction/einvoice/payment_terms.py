"""Adds to an e-invoice's coded terms what its notes and its page say about payment."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from extraction.einvoice.syntax import DOUBTFUL, Node
from extraction.payment.accounts import distinct
from extraction.payment.sentences import Sentence, sentences_in
from extraction.payment.terms import read_terms
from extraction.reading import (
    FIELD_NAMES,
    Alternative,
    Field,
    Kind,
    PaymentMethod,
    PrintedAccount,
    Reading,
    Remark,
    Topic,
)
from extraction.values.identifiers import compact, find_ibans

_SUBJECT_CODE = re.compile(r"^\s*#[A-Z]{3}#")
_MOST_TEXT = 20_000  # Characters of each note.


def with_notes(exact: Reading, invoice: Node) -> Reading:
    is_collected = exact.value("payment_method") in {PaymentMethod.DIRECT_DEBIT, PaymentMethod.CARD}
    sentences = list(_sentences(invoice))
    terms = read_terms(sentences, exact, is_collected=is_collected)
    settled = terms.settlement
    is_deducted = Decimal(exact.value("amount_due") or 0) != Decimal(exact.value("total") or 0)
    nothing = settled.field if settled and not (settled.may_be_partial and is_deducted) else None
    # Where money moves on the buyer's account, a note may name that account.
    is_buyers = is_collected or exact.kind is Kind.CREDIT_NOTE or _is_elsewhere(terms.method)
    debited = set(map(compact, invoice.texts("debit_details")))
    named = (found for sentence in sentences for found in find_ibans(sentence.text) if not is_buyers)
    accounts = tuple(
        PrintedAccount(found.value) for found in named if found.valid and found.value not in debited
    )
    return _joined(exact, terms.method, nothing, terms.remarks, accounts)


def with_page(exact: Reading, printed: Reading) -> Reading:
    """Nothing that either says is lost. Exact sums that agree with the page explain all its amounts."""
    is_explained = exact.exact and exact.value("total") is not None
    remarks = tuple(r for r in printed.remarks if r.topic is not Topic.UNEXPLAINED_AMOUNT or not is_explained)
    joined = _joined(
        exact, printed.fields.get("payment_method"), _says_paid(printed), remarks, printed.accounts
    )
    stated, seen = joined.fields.get("iban"), printed.fields.get("iban")
    if (
        stated
        and seen
        and stated.value != seen.value
        and _has_other_payee(printed)
        and not _has_other_payee(exact)
    ):
        reason = "The page names another payee, but the XML gives a different account."
        return replace(joined, fields=joined.fields | {"iban": _overruling(seen, stated, reason)})
    return joined


def _says_paid(printed: Reading) -> Field | None:
    """A zero that was read from a column may be a misreading, but words, a stamp or a code are not."""
    due = printed.fields.get("amount_due")
    return due if due and not Decimal(due.value) and due.source in {"derived", "code"} else None


def _sentences(invoice: Node) -> Iterator[Sentence]:
    for note in invoice.all("note"):
        text = unicodedata.normalize("NFC", (note.element.text or "")[:_MOST_TEXT])
        lines = _SUBJECT_CODE.sub("", text).splitlines()
        yield from sentences_in("\n".join(" ".join(line.split()) for line in lines if line.strip()))
    for means in invoice.all("means"):
        for text in (*means.texts("means_text"), *(n.element.get("name", "") for n in means.all("own_code"))):
            yield from (replace(found, labelled=True) for found in sentences_in(text[:_MOST_TEXT]))
    for name in invoice.texts("account_name"):
        yield from sentences_in(f"Account name: {name[:200]}")


def _joined(
    exact: Reading,
    method: Field | None,
    nothing_due: Field | None,
    remarks: tuple[Remark, ...],
    accounts: tuple[PrintedAccount, ...],
) -> Reading:
    """Where words and codes disagree, the value that pays nothing stands, in doubt and with a remark."""
    fields, disputes = dict(exact.fields), []
    coded = fields.get("payment_method")
    if method and not coded:
        fields["payment_method"] = method
    elif method and coded and _is_elsewhere(method) and not _is_elsewhere(coded):
        reason = f"{method.reason} But the e-invoice's data asks for a transfer."
        disputes.append(_overruling(method, coded, reason))
        fields["payment_method"] = disputes[-1]
    due = fields.get("amount_due") or fields.get("total")
    if nothing_due and due and Decimal(due.value) > 0 and exact.kind is not Kind.OTHER:
        reason = f"{nothing_due.reason} But the e-invoice's data shows {due.value} as due."
        disputes.append(_overruling(nothing_due, due, reason))
        fields["amount_due"] = disputes[-1]
    disputed = (Remark(Topic.PAYMENT_TERM, field.reason, "", field.page, field.box) for field in disputes)
    joined = replace(
        exact,
        fields={name: fields[name] for name in FIELD_NAMES if name in fields},
        remarks=_distinct((*exact.remarks, *remarks, *disputed)),
        accounts=distinct([*accounts, *exact.accounts]),
    )
    # A factor collects for many suppliers, so its account marks none of them.
    marks = (
        mark for mark in joined.fingerprints if not (mark.startswith("iban:") and _has_other_payee(joined))
    )
    return replace(joined, fingerprints=tuple(marks))


def _overruling(said: Field, coded: Field, reason: str) -> Field:
    other = Alternative(coded.value, DOUBTFUL, coded.page, coded.box)
    return replace(said, confidence=DOUBTFUL, reason=reason, alternatives=(other,))


def _distinct(remarks: tuple[Remark, ...]) -> tuple[Remark, ...]:
    """One for the correction and one for the payee, with the first value and place that any gives."""
    kept: dict[tuple[str, ...], Remark] = {}
    for remark in remarks:
        is_single = remark.topic in {Topic.CORRECTS, Topic.OTHER_PAYEE}
        key = (remark.topic,) if is_single else (remark.topic, remark.text, remark.value)
        first = kept.get(key, remark)
        placed = first if first.box else remark
        kept[key] = replace(first, value=first.value or remark.value, page=placed.page, box=placed.box)
    return tuple(kept.values())


def _is_elsewhere(method: Field | None) -> bool:
    return method is not None and method.value != PaymentMethod.TRANSFER


def _has_other_payee(reading: Reading) -> bool:
    return any(remark.topic is Topic.OTHER_PAYEE for remark in reading.remarks)
