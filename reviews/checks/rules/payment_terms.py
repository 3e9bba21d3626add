"""Checks what a document says about how much is left to pay, how it is paid, and to whom."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from extraction.reading import Kind, PaymentMethod, Reading, Remark, Topic
from extraction.sentences import Sentence, wording_key
from reviews.checks.rules import printed_accounts
from reviews.checks.rules.findings import Choice, Code, Finding
from reviews.checks.rules.printed_accounts import OnFile
from reviews.checks.rules.wording import Known, Meaning, Wording, choice_for
from reviews.core import money
from reviews.core.canonical import digest
from reviews.core.text import is_similar_name, name_key, one_line
from reviews.invoices.fields import InvoiceFields

ALWAYS, PAY_PAYEE, PAY_SUPPLIER = "always", "payee", "supplier"
_METHODS = {Meaning.DIRECT_DEBIT: "collected by direct debit", Meaning.CARD: "paid by card"}
_TOPICS = {Meaning.CORRECTS: Topic.CORRECTS, Meaning.OTHER_PAYEE: Topic.OTHER_PAYEE}


def remarks(reading: Reading | None, wording: Wording, answers: Mapping[str, str]) -> tuple[Remark, ...]:
    """The reader's, and one for each sentence that a reviewer has given such a meaning."""
    meant = {each: wording.known[each.key].meaning for each in wording.sentences if each.key in wording.known}
    taught = (
        Remark(_TOPICS[meaning], sentence.text, page=sentence.page, box=sentence.box)
        for sentence, meaning in (meant | wording.answered(answers)).items()
        if meaning in _TOPICS
    )
    return (*(reading.remarks if reading else ()), *taught)


def memory_key(remark: Remark, details: InvoiceFields) -> str:
    """Under which a reviewer's acceptance of this amount or payee is remembered for the supplier."""
    if remark.topic is Topic.OTHER_PAYEE:
        facts = [
            name_key(remark.value) or wording_key(remark.text),
            *map(str, printed_accounts.in_fields(details)),
        ]
    else:
        facts = [wording_key(remark.text), remark.value]
    return digest("|".join([remark.topic, *facts]))[:16]


def payment_method(
    details: InvoiceFields, reading: Reading | None, wording: Wording, *, is_overruled: bool
) -> Iterator[Finding]:
    """For a supplier that is paid by transfer. `is_overruled` if a reviewer has set the field."""
    field = reading.fields.get("payment_method") if reading else None
    if field and field.value != PaymentMethod.TRANSFER:
        meaning, known = Meaning(field.value), None
        message, page, box = f"The document says that it is {_METHODS[meaning]}.", field.page, field.box
    elif remembered := wording.meaning(*_METHODS):
        (sentence, known), meaning = remembered, remembered[1].meaning
        message, page, box = _as_before(sentence, known, _METHODS[meaning]), sentence.page, sentence.box
    else:
        return
    is_transfer = details.payment_method in ("", PaymentMethod.TRANSFER)
    if not is_transfer:
        meaning = Meaning(details.payment_method)
    is_guess = bool(known and known.is_inferred) or bool(field and not known and field.confidence < 0.8)
    wants_transfer = is_overruled and is_transfer
    keep_out = choice_for(
        meaning, details, is_default=not wants_transfer and not (known and known.is_inferred)
    )
    choices = (
        replace(keep_out, label="Keep it out of bank files"),
        replace(keep_out, value=ALWAYS, label="Keep all this supplier's invoices out", is_default=False),
        Choice(
            PaymentMethod.TRANSFER.value,
            "Pay it by transfer",
            is_default=wants_transfer,
            needs_note=not is_guess,
            payment_method=None if is_transfer else PaymentMethod.TRANSFER.value,
        ),
    )
    yield Finding(
        Code.NOT_BY_TRANSFER, message, "payment_method", basis="method", choices=choices, page=page, box=box
    )


def already_paid(details: InvoiceFields, reading: Reading | None, wording: Wording) -> Iterator[Finding]:
    """By a sentence that a reviewer has explained. The reader's own words for it give an amount due of 0."""
    due = reading.value("amount_due") if reading else None
    if not (remembered := wording.meaning(Meaning.ALREADY_PAID)) or (due and not Decimal(due)):
        return
    sentence, known = remembered
    pay = Choice(
        "unpaid",
        "It is still to be paid",
        is_routine=known.is_inferred,
        needs_note=not known.is_inferred,
        amount_due=details.total if details.total and not details.amount_to_pay else None,
    )
    yield Finding(
        Code.NOT_BY_TRANSFER,
        _as_before(sentence, known, "paid already"),
        "amount_due",
        basis="paid",
        choices=(choice_for(Meaning.ALREADY_PAID, details, is_default=not known.is_inferred), pay),
        page=sentence.page,
        box=sentence.box,
    )


def refund(details: InvoiceFields, found: Sequence[Remark]) -> Iterator[Finding]:
    """A credit that is paid back and also set off would be used twice."""
    if details.kind == Kind.CREDIT_NOTE and (
        remark := next((r for r in found if r.topic is Topic.REFUND), None)
    ):
        paid_back = choice_for(Meaning.ALREADY_PAID, details, is_default=True)
        choices = (
            replace(paid_back, label="It is paid back: do not set it off"),
            Choice(
                "unpaid", "Set it off", amount_due=None if details.amount_to_pay else details.total or None
            ),
        )
        message = f"The supplier says that it will pay this credit back: “{_quoted(remark)}”"
        yield _about(remark, Code.NOT_BY_TRANSFER, message, "amount_due", "refund", choices)


def amount_due(details: InvoiceFields, reading: Reading | None, sure: float) -> Iterator[Finding]:
    """Holds the amount to pay against what was read. `sure` is the confidence that needs no review."""
    field = reading.fields.get("amount_due") if reading else None
    if not (reading and field and details.total is not None and details.amount_to_pay is not None):
        return
    due, total, currency = (
        max(Decimal(field.value), Decimal(0)),
        Decimal(reading.value("total") or 0),
        details.currency,
    )
    asked, paying = money.show(due, currency), money.show(details.amount_to_pay, currency)
    is_paid_anyway = due <= 0 < details.amount_to_pay
    if field.confidence >= sure and due < min(total, details.amount_to_pay):
        if is_paid_anyway or details.total - details.amount_to_pay < total - due:
            message = f"The document leaves {asked} to pay, but {paying} would be paid."
            yield Finding(Code.AMOUNT_RAISED, message, "amount_due")
    elif details.total != total and details.amount_due == due and due not in (0, details.total):
        message = f"The total was corrected, but the amount due is still {asked}."
        yield Finding(Code.LOW_CONFIDENCE, message, "amount_due")
    elif reading.exact and field.confidence >= sure and details.amount_due == due > details.amount_to_pay:
        yield Finding(
            Code.PAYMENT_TERM, f"The e-invoice asks for {asked}, but {paying} would be paid.", "amount_due"
        )


def unexplained_amounts(
    details: InvoiceFields, found: Sequence[Remark], seen_before: Collection[str]
) -> Iterator[Finding]:
    accept = Choice("accept", "No effect on payment", is_default=True)
    for remark in (each for each in found if each.topic is Topic.UNEXPLAINED_AMOUNT):
        if (key := memory_key(remark, details)) not in seen_before and not affects_payment(remark, details):
            message = (
                f"No sum explains “{_quoted(remark)}”. If it changes what is owed, enter the amount due."
            )
            yield _about(remark, Code.UNEXPLAINED_AMOUNT, message, "amount_due", key, (accept,))


def affects_payment(remark: Remark, details: InvoiceFields) -> bool:
    """Whether an unexplained amount has since been made the amount due, or been deducted."""
    total, paying = details.total, details.amount_to_pay
    if remark.topic is not Topic.UNEXPLAINED_AMOUNT or total is None or paying is None or paying == total:
        return False
    return abs(Decimal(remark.value)) in (paying, total - paying)


def other_terms(details: InvoiceFields, found: Sequence[Remark]) -> Iterator[Finding]:
    """A printed term is quoted. The remark on a coded term of an e-invoice explains itself."""
    owed = Choice("unpaid", "It is still to be paid", is_default=True, needs_note=True)
    for remark in (each for each in found if each.topic is Topic.PAYMENT_TERM):
        if remark.page is None:
            yield _about(remark, Code.PAYMENT_TERM, _quoted(remark), "", "", ())
        else:
            message = f"This may change what is owed: “{_quoted(remark)}”"
            choices = (choice_for(Meaning.ALREADY_PAID, details), owed)
            yield _about(remark, Code.PAYMENT_TERM, message, "", "", choices)


def payee_remark(found: Sequence[Remark]) -> Remark | None:
    payees = (remark for remark in found if remark.topic is Topic.OTHER_PAYEE)
    return max(payees, key=lambda remark: bool(remark.value), default=None)


def other_payee(
    details: InvoiceFields,
    found: Sequence[Remark],
    on_file: Sequence[OnFile],
    *,
    supplier_name: str,
    seen_before: Collection[str],
) -> Iterator[Finding]:
    """Not raised again once the printed account is verified, and is the payee's or was accepted before."""
    if not (remark := payee_remark(found)):
        return
    payee, key = one_line(remark.value, 200), memory_key(remark, details)
    fitting = (printed_accounts.find(each, on_file) for each in printed_accounts.in_fields(details))
    verified = next((account for account in fitting if account and account.is_verified), None)
    if verified and (key in seen_before or (payee and name_key(payee) == name_key(verified.holder))):
        return
    message = f"It is owed to {payee or 'someone else'}, not to {supplier_name}: “{_quoted(remark)}”"
    choices = [Choice(PAY_SUPPLIER, f"Pay the account on file for {supplier_name}", needs_note=True)]
    if printed_accounts.in_fields(details) and not (
        verified and is_similar_name(verified.holder, supplier_name)
    ):
        label = f"Pay {payee or 'them'} at {printed_accounts.in_fields(details)[0]}, once it is verified"
        choices.insert(0, Choice(PAY_PAYEE, label, is_default=True))
    elif not printed_accounts.in_fields(details) and (held := _held_by(payee, on_file)):
        choices.insert(0, Choice(PAY_PAYEE, f"Pay {held.holder} at their account on file", is_default=True))
    else:
        message += " To pay them, enter their account below."
    yield _about(remark, Code.OTHER_PAYEE, message, "", key, tuple(choices))


def _held_by(payee: str, on_file: Sequence[OnFile]) -> OnFile | None:
    return next((each for each in on_file if payee and name_key(each.holder) == name_key(payee)), None)


def _as_before(sentence: Sentence, known: Known, meaning: str) -> str:
    if known.is_inferred:
        return f"It has wording in common with invoice #{known.invoice_id}, which was {meaning}."
    return f"“{sentence.text}” means that it is {meaning}, as a reviewer said on invoice #{known.invoice_id}."


def _quoted(remark: Remark) -> str:
    return one_line(remark.text, 400)


def _about(
    remark: Remark, code: Code, message: str, field: str, basis: str, choices: tuple[Choice, ...]
) -> Finding:
    return Finding(code, message, field, basis=basis, choices=choices, page=remark.page, box=remark.box)
