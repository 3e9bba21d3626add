"""Adds what an e-invoice's notes and printed page say about payment to its coded terms."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from extraction.einvoice.syntax import DOUBTFUL, XmlNode
from extraction.payment.accounts import distinct_accounts, without_iban_fingerprints
from extraction.payment.sentences import SentenceInContext, sentences_in
from extraction.payment.terms import read_terms
from extraction.reading import (
    Field,
    Kind,
    PaymentMethod,
    PrintedAccount,
    Reading,
    Remark,
    Topic,
    as_alternative,
    has_other_payee,
    in_field_order,
)
from extraction.values.identifiers import compact, find_ibans

_SUBJECT_CODE = re.compile(r"^\s*#[A-Z]{3}#")
_MOST_TEXT = 20_000  # Characters of each note.


def add_note_terms(exact: Reading, invoice: XmlNode) -> Reading:
    is_collected = exact.value("payment_method") in {PaymentMethod.DIRECT_DEBIT, PaymentMethod.CARD}
    sentences = list(_note_sentences(invoice))
    terms = read_terms(sentences, exact, is_collected=is_collected)
    settled = terms.nothing_due
    is_deducted = Decimal(exact.value("amount_due") or 0) != Decimal(exact.value("total") or 0)
    nothing = settled.field if settled and not (settled.may_be_partial and is_deducted) else None
    # Where money moves on the buyer's account, a note may name that account.
    is_buyers = is_collected or exact.kind is Kind.CREDIT_NOTE or _is_not_a_transfer(terms.method)
    debited = set(map(compact, invoice.texts("debit_details")))
    named = (found for sentence in sentences for found in find_ibans(sentence.text) if not is_buyers)
    accounts = tuple(
        PrintedAccount(found.value) for found in named if found.valid and found.value not in debited
    )
    return _merge_terms(exact, terms.method, nothing, terms.remarks, accounts)


def add_page_terms(exact: Reading, printed: Reading) -> Reading:
    """Keeps the terms of both. Exact sums that agree with the page explain all of the page's amounts."""
    is_explained = exact.exact and exact.value("total") is not None
    remarks = tuple(r for r in printed.remarks if r.topic is not Topic.UNEXPLAINED_AMOUNT or not is_explained)
    joined = _merge_terms(
        exact, printed.fields.get("payment_method"), _stated_nothing_due(printed), remarks, printed.accounts
    )
    stated, seen = joined.fields.get("iban"), printed.fields.get("iban")
    is_only_on_page = has_other_payee(printed) and not has_other_payee(exact)
    if stated and seen and stated.value != seen.value and is_only_on_page:
        reason = "The page names another payee, but the XML gives a different account."
        return replace(joined, fields=joined.fields | {"iban": _disputed_field(seen, stated, reason)})
    return joined


def _stated_nothing_due(printed: Reading) -> Field | None:
    """A zero that was read from a column may be a misreading, but words, a stamp or a code are not."""
    due = printed.fields.get("amount_due")
    return due if due and not Decimal(due.value) and due.source in {"derived", "code"} else None


def _note_sentences(invoice: XmlNode) -> Iterator[SentenceInContext]:
    for note in invoice.all("note"):
        text = unicodedata.normalize("NFC", (note.element.text or "")[:_MOST_TEXT])
        lines = _SUBJECT_CODE.sub("", text).splitlines()
        yield from sentences_in("\n".join(" ".join(line.split()) for line in lines if line.strip()))
    for means in invoice.all("means"):
        for text in (*means.texts("means_text"), *(n.element.get("name", "") for n in means.all("own_code"))):
            yield from (replace(found, labelled=True) for found in sentences_in(text[:_MOST_TEXT]))
    for name in invoice.texts("account_name"):
        yield from sentences_in(f"Account name: {name[:200]}")


def _merge_terms(
    exact: Reading,
    method: Field | None,
    nothing_due: Field | None,
    remarks: tuple[Remark, ...],
    accounts: tuple[PrintedAccount, ...],
) -> Reading:
    """Where text and codes disagree, the value that pays nothing wins, as doubtful and with a remark."""
    fields, disputes = dict(exact.fields), []
    coded = fields.get("payment_method")
    if method and not coded:
        fields["payment_method"] = method
    elif method and coded and _is_not_a_transfer(method) and not _is_not_a_transfer(coded):
        reason = f"{method.reason} But the e-invoice's data asks for a transfer."
        disputes.append(_disputed_field(method, coded, reason))
        fields["payment_method"] = disputes[-1]
    due = fields.get("amount_due") or fields.get("total")
    if nothing_due and due and Decimal(due.value) > 0 and exact.kind is not Kind.OTHER:
        reason = f"{nothing_due.reason} But the e-invoice's data shows {due.value} as due."
        disputes.append(_disputed_field(nothing_due, due, reason))
        fields["amount_due"] = disputes[-1]
    disputed = (Remark(Topic.PAYMENT_TERM, field.reason, "", field.page, field.box) for field in disputes)
    joined = replace(
        exact,
        fields=in_field_order(fields),
        remarks=_distinct_remarks((*exact.remarks, *remarks, *disputed)),
        accounts=distinct_accounts([*accounts, *exact.accounts]),
    )
    return without_iban_fingerprints(joined) if has_other_payee(joined) else joined


def _disputed_field(said: Field, coded: Field, reason: str) -> Field:
    return replace(said, confidence=DOUBTFUL, reason=reason, alternatives=(as_alternative(coded, DOUBTFUL),))


def _distinct_remarks(remarks: tuple[Remark, ...]) -> tuple[Remark, ...]:
    """Keeps one correction and one payee, with the first value and position that any remark gives."""
    kept: dict[tuple[str, ...], Remark] = {}
    for remark in remarks:
        is_single = remark.topic in {Topic.CORRECTS, Topic.OTHER_PAYEE}
        key = (remark.topic,) if is_single else (remark.topic, remark.text, remark.value)
        first = kept.get(key, remark)
        placed = first if first.box else remark
        kept[key] = replace(first, value=first.value or remark.value, page=placed.page, box=placed.box)
    return tuple(kept.values())


def _is_not_a_transfer(method: Field | None) -> bool:
    return method is not None and method.value != PaymentMethod.TRANSFER
