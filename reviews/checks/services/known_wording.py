"""Stores the wording that people have confirmed for each supplier, and what they said that it means."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from django.db.models import Q, QuerySet

from extraction.reading import Kind, PaymentMethod, Reading, Remark, Topic
from extraction.sentences import Sentence
from reviews.accounts.models import Role, User
from reviews.checks.models import KnownWording
from reviews.checks.rules import payment_terms, printed_accounts
from reviews.checks.rules.wording import Known, Meaning, Wording
from reviews.core import audit
from reviews.core.guards import require_role
from reviews.core.lock import assert_locked, write_lock
from reviews.core.text import one_line
from reviews.invoices.models import Invoice, Reason, State
from reviews.suppliers.models import Supplier

_MOST_KEYS = 900  # Within every database's limit on the parameters of a query.
_MOST_PLACES = 8
_REMEMBERED = (Topic.UNEXPLAINED_AMOUNT, Topic.OTHER_PAYEE)


def load(invoice: Invoice, reading: Reading | None, sentences: Sequence[Sentence]) -> Wording:
    """What is known of this invoice's sentences, amounts and accounts from its supplier's other invoices."""
    if not (invoice.supplier_id and reading):
        return Wording(tuple(sentences))
    rows = _vouched_for(invoice)
    keys = [each.key for each in sentences]
    wanted = rows if len(keys) > _MOST_KEYS else rows.filter(Q(key__in=keys) | Q(is_sentence=False))
    known = {
        key: Known(invoice_id, Meaning(meaning), is_inferred, tuple(map(tuple, places)))
        for key, invoice_id, meaning, is_inferred, places in wanted.values_list(
            "key", "invoice", "meaning", "is_inferred", "places"
        )
    }
    has_history = any(each.places for each in known.values()) or rows.filter(is_sentence=True).exists()
    return Wording(tuple(sentences), known, has_history)


def remember_meanings(invoice: Invoice, wording: Wording, answers: Mapping[str, str]) -> None:
    """As soon as they are given, since the reviewer may go on to reject the invoice."""
    KnownWording.objects.filter(invoice=invoice, is_inferred=False).exclude(meaning=Meaning.NOTHING).delete()
    meant = {each: given for each, given in wording.answered(answers).items() if given is not Meaning.NOTHING}
    if invoice.supplier_id:
        _store(invoice, [_row(each, Known(invoice.pk, meaning)) for each, meaning in meant.items()])


def confirm(
    invoice: Invoice,
    reading: Reading,
    wording: Wording,
    remarks: Sequence[Remark],
    answers: Mapping[str, str],
) -> None:
    """A person has confirmed the invoice, so all that it prints is known from now on.

    If they kept it from a transfer without saying which sentence asks for that, any new one may.
    """
    assert_locked()
    meant, suspected = wording.answered(answers), _unexplained_meaning(invoice, reading, wording, answers)
    new = () if reading.exact else wording.new
    harmless = (each for each in new if not suspected and meant.get(each, Meaning.NOTHING) is Meaning.NOTHING)
    oddities = {each.oddity.value: one_line(each.text, 400) for each in harmless if each.oddity}
    rows = [
        KnownWording(key=key, text=text, is_sentence=False, invoice=invoice)
        for key, text in (_extras(invoice, reading, remarks) | oddities).items()
        if key not in wording.known
    ]
    for sentence in () if reading.exact else wording.sentences:
        before = known = wording.known.get(sentence.key)
        if known is None and sentence.oddity in wording.known and not suspected:
            continue
        if known is None:
            meaning = meant.get(sentence, Meaning.NOTHING)
            known = Known(invoice.pk, suspected or meaning, is_inferred=bool(suspected))
        elif known.is_inferred and not _is_paid_as(invoice, known.meaning):
            known = Known(invoice.pk, places=known.places)
        if sentence.is_in_head and not wording.is_in_place(sentence):
            place = (round(sentence.box.left, 3), round(sentence.box.top, 3))
            known = replace(known, places=(*known.places[-_MOST_PLACES:], place))
        if known != before:
            rows.append(_row(sentence, known))
    KnownWording.objects.filter(invoice=invoice).exclude(supplier=invoice.supplier_id).delete()
    _store(invoice, rows)


def forget(*, supplier: Supplier, actor: User, wording_id: int | None = None) -> None:
    """Clear one sentence, or all of the supplier's. Whatever is cleared is asked about again."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        rows = supplier.wordings.filter(pk=wording_id) if wording_id else supplier.wordings.all()
        if texts := list(rows.values_list("text", flat=True)):
            rows.delete()
            note = texts[0] if wording_id else f"All {len(texts):,} sentences and labels."
            audit.record("forget_wording", actor=actor, subject=supplier, note=note)


def move_all(merged: Supplier, kept: Supplier) -> None:
    """Where both know a sentence, a meaning outranks a plain acceptance."""
    meant = merged.wordings.exclude(meaning=Meaning.NOTHING).values("key")
    kept.wordings.filter(meaning=Meaning.NOTHING, key__in=meant).delete()
    merged.wordings.filter(key__in=kept.wordings.values("key")).delete()
    merged.wordings.update(supplier=kept)


def _vouched_for(invoice: Invoice) -> QuerySet[KnownWording]:
    """An invoice that was sent back or rejected vouches for nothing, but a meaning is never dropped."""
    is_doubted = Q(invoice__state=State.NEEDS_REVIEW) | Q(invoice__failure_reason=Reason.REJECTED)
    rows = KnownWording.objects.filter(supplier=invoice.supplier_id).exclude(invoice=invoice.pk)
    return rows.exclude(is_doubted, meaning=Meaning.NOTHING.value).order_by()


def _extras(invoice: Invoice, reading: Reading, remarks: Iterable[Remark]) -> dict[str, str]:
    """The text of each account, payee and unexplained amount, by its key."""
    details = invoice.details
    return {each.key: str(each) for each in printed_accounts.printed(details, reading)} | {
        payment_terms.memory_key(each, details): one_line(each.text, 400)
        for each in remarks
        if each.topic in _REMEMBERED and not payment_terms.affects_payment(each, details)
    }


def _unexplained_meaning(
    invoice: Invoice, reading: Reading, wording: Wording, answers: Mapping[str, str]
) -> Meaning | None:
    stated = {*wording.answered(answers).values(), *_read_meanings(reading)}
    stated |= {known.meaning for known in wording.known.values() if not known.is_inferred}
    if stated - {Meaning.NOTHING} or invoice.kind == Kind.CREDIT_NOTE:
        return None
    return next((meaning for meaning in Meaning if _is_paid_as(invoice, meaning)), None)


def _read_meanings(reading: Reading) -> Iterator[Meaning]:
    if (method := reading.value("payment_method")) and method != PaymentMethod.TRANSFER:
        yield Meaning(method)
    if (due := reading.value("amount_due")) and Decimal(due) <= 0:
        yield Meaning.ALREADY_PAID
    if any(remark.topic is Topic.CORRECTS for remark in reading.remarks):
        yield Meaning.CORRECTS


def _is_paid_as(invoice: Invoice, meaning: Meaning) -> bool:
    if meaning is Meaning.ALREADY_PAID:
        return bool(invoice.total) and not invoice.amount_to_pay
    return invoice.payment_method == meaning


def _row(sentence: Sentence, known: Known) -> KnownWording:
    return KnownWording(
        key=sentence.key,
        text=one_line(sentence.text, 400),
        places=list(known.places),
        meaning=known.meaning,
        is_inferred=known.is_inferred,
        invoice_id=known.invoice_id,
    )


def _store(invoice: Invoice, rows: Collection[KnownWording]) -> None:
    assert invoice.supplier_id is not None
    for row in rows:
        row.supplier_id = invoice.supplier_id
    KnownWording.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["supplier", "key"],
        update_fields=["places", "meaning", "is_inferred", "invoice"],
    )
