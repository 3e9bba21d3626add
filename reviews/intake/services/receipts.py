"""Matches a receipt to its invoice, whichever came first, so that a paid invoice is not paid again.

The caller holds the write lock.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from django.db.models import Q
from django.utils import timezone

from extraction.reading import Kind
from reviews.accounts.models import Role, User
from reviews.approvals.services import return_to_review
from reviews.checks.services import checking
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.outbox import notify
from reviews.intake.rules import receipts as rules
from reviews.intake.rules.attachment_grouping import ReadFile, longest_quoted_numbers
from reviews.intake.rules.receipts import PaymentProof
from reviews.intake.services import mail_tasks
from reviews.invoices.models import BEFORE_EXPORT, TIMEOUTS, Invoice, State, StoredReading

_HOLD_REMINDER = timedelta(days=7)
_MOST_EARLIER_RECEIPTS = 50


def apply_receipt(receipt: Invoice, file: ReadFile, waiting: Sequence[Invoice]) -> Invoice | None:
    """Mark the invoice that the receipt pays, and return it. Any that it only may pay are put on hold.

    `waiting` are the files of the same mail, as the instances that the caller goes on to screen.
    """
    if file.reading.title == "receipt" and any(
        p.codes for p in StoredReading.objects.get(pk=receipt.pk).pages
    ):
        return None  # A payment slip is headed "Receipt" too.
    proofs = {
        bill: rules.payment_proof(file, bill.details, came_together=bill in waiting)
        for bill in _candidate_invoices(receipt, file, waiting)
    }
    sure = {bill.number_key for bill, proof in proofs.items() if proof is PaymentProof.PAID}
    bills = [bill for bill, proof in proofs.items() if proof is not PaymentProof.NONE]
    if len(sure) != 1:
        for bill in bills:
            _put_on_hold(bill, _describe_receipt(receipt))
        return None
    copies = [bill for bill in bills if bill.number_key in sure and bill.total_minor == receipt.total_minor]
    for bill in copies:
        _mark_paid(bill, _describe_receipt(receipt))
    return copies[0]


def hold_if_receipt_exists(invoice: Invoice, reading: StoredReading) -> None:
    """Hold a new invoice whose receipt is in the same file, or came earlier and was taken as an invoice."""
    if invoice.kind != Kind.INVOICE or not invoice.amount_to_pay_minor:
        return
    if reading.result.page_count > 1 and (page := rules.receipt_page(reading.pages)):
        _put_on_hold(invoice, f"Page {page} is a receipt, and")
    paid = Invoice.objects.filter(total_minor=invoice.total_minor, amount_due_minor=0).order_by("-pk")
    for pk, mail_id, key in paid.values_list("pk", "mail", "number_key")[:_MOST_EARLIER_RECEIPTS]:
        is_from_same_mail = mail_id and mail_id == invoice.mail_id
        if is_from_same_mail or (key == invoice.number_key and _has_a_live_copy(invoice)):
            continue  # The duplicate check or attachment grouping handles that one.
        stored = StoredReading.objects.defer(None).defer("pages_json").filter(invoice=pk).first()
        if stored and rules.shows_a_payment(stored.result):
            file = ReadFile(pk, stored.result, stored.text)
            is_dated = invoice.invoice_date and stored.result.value("invoice_date")
            if not (is_dated or rules.quotes_invoice(file, invoice.details)):
                continue
            if rules.payment_proof(file, invoice.details, came_together=False) is not PaymentProof.NONE:
                _put_on_hold(invoice, _describe_receipt(stored.invoice))


def _has_a_live_copy(invoice: Invoice) -> bool:
    copies = Invoice.objects.filter(number_key=invoice.number_key, total_minor=invoice.total_minor)
    return bool(invoice.number_key) and copies.exclude(pk=invoice.pk).exclude(state=State.FAILED).exists()


def _is_owed(bill: Invoice) -> bool:
    """A timed-out invoice counts, because it can be reopened."""
    return bool(bill.amount_to_pay_minor) and (bill.state in BEFORE_EXPORT or bill.failure_reason in TIMEOUTS)


def _candidate_invoices(receipt: Invoice, file: ReadFile, waiting: Sequence[Invoice]) -> list[Invoice]:
    unpaid = Q(state__in=BEFORE_EXPORT) | Q(failure_reason__in=TIMEOUTS)
    named = Q(number_key__in=longest_quoted_numbers(file.text)) & (unpaid | ~Q(state=State.FAILED))
    near = named | Q(unpaid, total_minor=receipt.total_minor)
    found = Invoice.objects.filter(near, kind=Kind.INVOICE).exclude(pk=receipt.pk)
    at_hand = {invoice.pk: invoice for invoice in waiting}
    bills = [at_hand.get(bill.pk, bill) for bill in found]
    if file.reading.title != "receipt":  # For a settled invoice, such a document is only a copy.
        return [bill for bill in bills if _is_owed(bill)]
    readings = StoredReading.objects.filter(invoice__in=bills)
    receipts = {
        row.pk for row in readings if row.result.title == "receipt" and rules.shows_a_payment(row.result)
    }
    return [bill for bill in bills if bill.pk not in receipts]


def _mark_paid(bill: Invoice, receipt: str) -> None:
    if not _is_owed(bill):
        _warn_if_in_a_run(bill, receipt)
        return
    before = bill.details
    note = f"{receipt} shows that this invoice is already paid, so nothing is left to pay."
    bill.details = replace(before, amount_due=Decimal(0))
    bill.revision += 1
    bill.save()
    event = audit.record(
        "apply_receipt", actor=None, invoice=bill, note=note, changes=before.changes_to(bill.details)
    )
    if bill.state == State.NEEDS_REVIEW:
        checking.recheck_in_review(Invoice.objects.filter(pk=bill.pk))
        text = f"A receipt has arrived for {bill}."
        notify(event, mail_tasks.reviewers_or_admins(), text=text, detail=note, path=bill.get_absolute_url())
    elif bill.state not in (State.EXTRACTED, State.FAILED):
        return_to_review.send_back(bill, actor=None, note=note)


def _put_on_hold(bill: Invoice, receipt: str) -> None:
    if not _is_owed(bill):
        _warn_if_in_a_run(bill, receipt)
        return
    reason = f"{receipt} may be for this invoice. Check what is left to pay, then release the hold."
    bill.held_at = bill.held_at or timezone.now()
    bill.hold_until = bill.hold_until or Company.load().today() + _HOLD_REMINDER
    bill.hold_reason = f"{bill.hold_reason} {reason}".strip()
    bill.save()
    event = audit.record("hold", actor=None, invoice=bill, note=reason, data={"until": bill.hold_until})
    text = f"{bill} is on hold: it may be paid already."
    notify(event, mail_tasks.reviewers_or_admins(), text=text, detail=reason, path=bill.get_absolute_url())


def _warn_if_in_a_run(bill: Invoice, receipt: str) -> None:
    """The receipt may be for that run's payment, or the run's file may not have gone to the bank yet."""
    if bill.state == State.EXPORTED and bill.amount_to_pay_minor:
        note = f"{receipt} arrived after this invoice joined a payment run. Check that it is not paid twice."
        event = audit.record("apply_receipt", actor=None, invoice=bill, note=note)
        text = f"A receipt has arrived for {bill}, which is in a payment run."
        notify(event, User.objects.holding(Role.PAYER), text=text, detail=note, path=bill.get_absolute_url())


def _describe_receipt(receipt: Invoice) -> str:
    return f"The receipt {receipt.file_name} (#{receipt.pk})"
