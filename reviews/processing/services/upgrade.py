"""Applies today's checks to invoices that 0.1.0 read. Safe to interrupt, and to run twice at once.

That release read no payment terms, so its open invoices are read again, and any that it passed on wrong
terms return to review. The invoices that people confirmed in it become their suppliers' known wording.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec
from django.db.models import Q, QuerySet

from extraction.einvoice import merge
from extraction.errors import DocumentError, ReaderError
from extraction.hints import Hints
from extraction.pages.media import XML
from extraction.reading import Reading, Topic
from extraction.sentences import Sentence
from reviews.approvals.services import return_to_review
from reviews.checks.context import InvoiceContext
from reviews.checks.registry import run_checks
from reviews.checks.rules.amount_due import AmountRaised, UnexplainedAmount, UnusualPaymentTerm
from reviews.checks.rules.corrections import CorrectsInvoice
from reviews.checks.rules.findings import Finding
from reviews.checks.rules.low_confidence import LowConfidence, SeveralInvoices
from reviews.checks.rules.new_wording import NewWording
from reviews.checks.rules.payment_terms import NotByTransfer, OtherPayee
from reviews.checks.rules.printed_accounts import BankAccountChanged
from reviews.checks.services import checking, known_wording
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.lock import locked_invoice, write_lock
from reviews.invoices.fields import InvoiceFields
from reviews.invoices.models import PAYABLE, WAITING, Invoice, State, StoredReading
from reviews.invoices.services import documents
from reviews.processing.services import learning
from reviews.suppliers.models import Supplier

HISTORY_LENGTH = 100  # How many of a supplier's latest confirmed invoices count.

_OPEN = (State.EXTRACTED, *WAITING, State.PAYMENT_READY)
_NEW_FIELDS = ("payment_method", "bank_code", "account_number")
_PAYMENT_FINDINGS = (
    UnexplainedAmount.code,
    NotByTransfer.code,
    CorrectsInvoice.code,
    OtherPayee.code,
    UnusualPaymentTerm.code,
    AmountRaised.code,
    BankAccountChanged.code,
    SeveralInvoices.code,
)

logger = logging.getLogger(__name__)


def count_remaining() -> int:
    return _pending_suppliers().count() + _pending_invoices().count()


def catch_up(most: int | None = None, progress: Callable[[], object] = lambda: None) -> None:
    """An invoice whose file cannot be reached now is left for the next call, and is not paid meanwhile."""
    for supplier in _pending_suppliers()[:most]:
        _learn_history(supplier)
        progress()
    if _pending_suppliers().exists():
        return
    for invoice_id in list(_pending_invoices().values_list("pk", flat=True)[:most]):
        try:
            _upgrade_invoice(invoice_id)
        except (ReaderError, OSError) as error:
            logger.warning("invoice %s: not read again yet, after %s", invoice_id, type(error).__name__)
        progress()


def _pending_suppliers() -> QuerySet[Supplier]:
    return Supplier.objects.filter(has_unread_history=True)


def _pending_invoices() -> QuerySet[Invoice]:
    return Invoice.objects.filter(needs_rereading=True, state__in=_OPEN)


def _learn_history(supplier: Supplier) -> None:
    """From invoices that a reviewer submitted, or that a manager approved and that were then paid."""
    confirmed = Q(reviewed_at__isnull=False, state__in=PAYABLE) | Q(state__in=(State.EXPORTED, State.PAID))
    newest_first = supplier.invoices.filter(confirmed).order_by("-pk").values_list("pk", flat=True)
    readings = StoredReading.objects.filter(pk__in=list(newest_first[:HISTORY_LENGTH]))
    seen: set[tuple[str, object]] = set()
    with_new_wording = []
    for stored in readings.defer(None).defer("text").order_by("pk").iterator(10):
        if (printed := set(map(_sentence_signature, stored.sentences))) - seen:
            seen |= printed
            with_new_wording.append(stored)
    with write_lock():
        if _pending_suppliers().filter(pk=supplier.pk).update(has_unread_history=False):
            for stored in with_new_wording:
                known_wording.confirm_wording(InvoiceContext(stored.invoice, stored))


def _sentence_signature(sentence: Sentence) -> tuple[str, object]:
    return sentence.key, sentence.is_in_head and (round(sentence.box.left, 2), round(sentence.box.top, 2))


def _upgrade_invoice(invoice_id: int) -> None:
    stored = StoredReading.objects.filter(pk=invoice_id).first()
    again = _read_again(stored) if stored else None
    with locked_invoice(invoice_id) as invoice:
        if not invoice.needs_rereading or invoice.state not in _OPEN:
            return
        invoice.needs_rereading = False
        if stored and again:
            reading = _with_payment_terms(stored.result, again)
            stored.reread_json = msgspec.json.encode(reading).decode()
            stored.save(update_fields=["reread_json"])
            _check_again(invoice, reading)
        invoice.save()


def _read_again(stored: StoredReading) -> Reading:
    invoice, reader, before = stored.invoice, documents.sandbox(), stored.result
    company = Company.load()
    hints = Hints(company.buyer, learning.lessons_for(before, company.thresholds))
    try:
        reading = reader.read(invoice.document.read(), hints=hints, password=invoice.pdf_password)
        beside = invoice.supporting_files.filter(document__media_type=XML).first()
        if beside and before.transcript and not reading.transcript:
            return merge(reader.read(beside.document.read()), reading)
    except DocumentError:
        return reader.reread(replace(before, pages=stored.pages), hints)
    return reading


def _with_payment_terms(before: Reading, again: Reading) -> Reading:
    """Everything else stays as first read, because people have worked from those values."""
    names = list(_NEW_FIELDS)
    if again.value("total") == before.value("total") or again.value("amount_due") == "0.00":
        names.append("amount_due")
    if any(remark.topic is Topic.OTHER_PAYEE for remark in again.remarks):
        names.append("iban")
    return replace(
        before,
        fields=before.fields | {name: again.fields[name] for name in names if name in again.fields},
        several_invoices=before.several_invoices or again.several_invoices,
        taxes=again.taxes,
        accounts=again.accounts,
        remarks=again.remarks,
    )


def _check_again(invoice: Invoice, reading: Reading) -> None:
    before, read, paying = invoice.details, InvoiceFields.from_reading(reading), invoice.amount_to_pay
    approved_for = invoice.supplier, invoice.due_date, invoice.is_due_by_terms
    names = {*_NEW_FIELDS, "amount_due", "iban"} - {*invoice.confirmed_fields}
    if read.currency != before.currency or (read.total != before.total and read.amount_due):
        names.discard("amount_due")
    values: dict[str, Any] = {name: getattr(read, name) for name in names}
    invoice.details = replace(before, **values)
    audit.record("reread", actor=None, invoice=invoice, changes=before.changes_to(invoice.details))
    if invoice.state == State.NEEDS_REVIEW:
        checking.recheck(invoice)
    elif invoice.state in PAYABLE:
        _check_approved(invoice, is_amount_changed=invoice.amount_to_pay != paying)
    if invoice.state in PAYABLE:  # The checks may rematch the supplier and its terms; keep what was approved.
        invoice.supplier, invoice.due_date, invoice.is_due_by_terms = approved_for


def _check_approved(invoice: Invoice, *, is_amount_changed: bool) -> None:
    assert invoice.round is not None
    context, approved_amount = InvoiceContext(invoice), invoice.round.snapshot.amount_to_pay
    checking.link_invoice(context)
    findings = run_checks(context)
    waived = set(invoice.findings.exclude(waived_by=None).values_list("key", flat=True))
    reasons = [f.message for f in findings if f.key not in waived and _affects_payment(f, invoice)]
    if is_amount_changed:
        reasons.insert(0, f"The document leaves {invoice.amount_to_pay} to pay, not {approved_amount}.")
    if reasons:
        note = " ".join(["Checked again after the upgrade.", *reasons])
        return_to_review.send_back(invoice, actor=None, note=note)
    elif invoice.state == State.PAYMENT_READY:
        known_wording.confirm_wording(context)


def _affects_payment(finding: Finding, invoice: Invoice) -> bool:
    if finding.code == NewWording.code:
        return invoice.reviewed_at is None
    is_doubt = finding.code == LowConfidence.code and finding.field in ("amount_due", "payment_method")
    return is_doubt or finding.code in _PAYMENT_FINDINGS
