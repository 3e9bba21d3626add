"""Store the wording that people have confirmed for each supplier, and what they said that it means."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal

from extraction.reading import Kind, PaymentMethod, Reading, Topic
from extraction.sentences import Sentence
from reviews.accounts.models import Role, User
from reviews.checks.context import InvoiceContext
from reviews.checks.models import KnownWording
from reviews.checks.rules import amount_due, payment_terms
from reviews.checks.rules.wording import InvoiceWording, KnownPhrase, WordingMeaning
from reviews.core import audit
from reviews.core.guards import require_role
from reviews.core.lock import assert_locked, write_lock
from reviews.core.text import one_line
from reviews.invoices.models import Invoice
from reviews.suppliers.models import Supplier

_MAX_PLACES = 8
_REMEMBERED_TOPICS = (Topic.UNEXPLAINED_AMOUNT, Topic.OTHER_PAYEE)


def remember_meanings(context: InvoiceContext) -> None:
    """Stored as soon as they are given, since the reviewer may go on to reject the invoice."""
    invoice, answered = context.invoice, context.wording.answered(context.answers)
    stated = KnownWording.objects.filter(invoice=invoice, is_inferred=False)
    stated.exclude(meaning=WordingMeaning.NOTHING).delete()
    if invoice.supplier_id:
        meant = (pair for pair in answered.items() if pair[1] is not WordingMeaning.NOTHING)
        _store_rows(invoice, [_as_row(each, KnownPhrase(invoice.pk, meaning)) for each, meaning in meant])


def confirm_wording(context: InvoiceContext) -> None:
    """A person has confirmed the invoice, so all that it prints is known from now on.

    If they kept it from a transfer without saying which sentence asks for that, each new one is suspected.
    """
    assert_locked()
    if not (context.invoice.supplier_id and (reading := context.reading)):
        return
    invoice, wording, answers = context.invoice, context.wording, context.answers
    meant, suspected = wording.answered(answers), _unexplained_meaning(invoice, reading, wording, answers)
    new = () if reading.exact or suspected else wording.new
    harmless = (each for each in new if meant.get(each) in (None, WordingMeaning.NOTHING))
    oddities = {each.oddity.value: one_line(each.text, 400) for each in harmless if each.oddity}
    rows = [
        KnownWording(key=key, text=text, is_sentence=False, invoice=invoice)
        for key, text in (_accounts_and_remarks(context) | oddities).items()
        if key not in wording.known
    ]
    for sentence in () if reading.exact else wording.sentences:
        before = known = wording.known.get(sentence.key)
        if known is None and sentence.oddity in wording.known and not suspected:
            continue
        if known is None:
            meaning = meant.get(sentence, WordingMeaning.NOTHING)
            known = KnownPhrase(invoice.pk, suspected or meaning, is_inferred=bool(suspected))
        elif known.is_inferred and not _is_paid_as(invoice, known.meaning):
            known = KnownPhrase(invoice.pk, places=known.places)
        if sentence.is_in_head and not wording.is_in_place(sentence):
            place = (round(sentence.box.left, 3), round(sentence.box.top, 3))
            known = replace(known, places=(*known.places[-_MAX_PLACES:], place))
        if known != before:
            rows.append(_as_row(sentence, known))
    KnownWording.objects.filter(invoice=invoice).exclude(supplier=invoice.supplier_id).delete()
    _store_rows(invoice, rows)


def forget_wording(*, supplier: Supplier, actor: User, wording_id: int | None = None) -> None:
    """Clear one sentence, or all of the supplier's. Whatever is cleared is asked about again."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        rows = supplier.wordings.filter(pk=wording_id) if wording_id else supplier.wordings.all()
        if texts := list(rows.values_list("text", flat=True)):
            rows.delete()
            note = texts[0] if wording_id else f"All {len(texts):,} sentences and labels."
            audit.record("forget_wording", actor=actor, subject=supplier, note=note)


def merge_wording(merged: Supplier, kept: Supplier) -> None:
    """Where both suppliers have a sentence, a meaning outranks a plain acceptance."""
    meant = merged.wordings.exclude(meaning=WordingMeaning.NOTHING).values("key")
    kept.wordings.filter(meaning=WordingMeaning.NOTHING, key__in=meant).delete()
    merged.wordings.filter(key__in=kept.wordings.values("key")).delete()
    merged.wordings.update(supplier=kept)


def _accounts_and_remarks(context: InvoiceContext) -> dict[str, str]:
    """The text of each account, payee and unexplained amount, by its key."""
    return {each.key: str(each) for each in context.printed_accounts} | {
        payment_terms.remark_key(each, context.details): one_line(each.text, 400)
        for each in context.remarks
        if each.topic in _REMEMBERED_TOPICS and not amount_due.affects_payment(each, context.details)
    }


def _unexplained_meaning(
    invoice: Invoice, reading: Reading, wording: InvoiceWording, answers: Mapping[str, str]
) -> WordingMeaning | None:
    stated = {*wording.answered(answers).values(), *_read_meanings(reading)}
    stated |= {known.meaning for known in wording.known.values() if not known.is_inferred}
    if stated - {WordingMeaning.NOTHING} or invoice.kind == Kind.CREDIT_NOTE:
        return None
    return next((meaning for meaning in WordingMeaning if _is_paid_as(invoice, meaning)), None)


def _read_meanings(reading: Reading) -> Iterator[WordingMeaning]:
    if (method := reading.value("payment_method")) and method != PaymentMethod.TRANSFER:
        yield WordingMeaning(method)
    if (due := reading.value("amount_due")) and Decimal(due) <= 0:
        yield WordingMeaning.ALREADY_PAID
    if any(remark.topic is Topic.CORRECTS for remark in reading.remarks):
        yield WordingMeaning.CORRECTS


def _is_paid_as(invoice: Invoice, meaning: WordingMeaning) -> bool:
    if meaning is WordingMeaning.ALREADY_PAID:
        return bool(invoice.total) and not invoice.amount_to_pay
    return invoice.payment_method == meaning


def _as_row(sentence: Sentence, known: KnownPhrase) -> KnownWording:
    return KnownWording(
        key=sentence.key,
        text=one_line(sentence.text, 400),
        places=list(known.places),
        meaning=known.meaning,
        is_inferred=known.is_inferred,
        invoice_id=known.invoice_id,
    )


def _store_rows(invoice: Invoice, rows: Collection[KnownWording]) -> None:
    assert invoice.supplier_id is not None
    for row in rows:
        row.supplier_id = invoice.supplier_id
    KnownWording.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["supplier", "key"],
        update_fields=["places", "meaning", "is_inferred", "invoice"],
    )
