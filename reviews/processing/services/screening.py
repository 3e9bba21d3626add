"""Decides whether an invoice that has been read fails, needs review or goes to approval."""

from django.db.models import Max

from reviews.approvals.services import rounds
from reviews.checks.context import InvoiceContext
from reviews.checks.registry import run_checks
from reviews.checks.rules.duplicates import Likeness, certain_duplicate
from reviews.checks.rules.findings import Finding
from reviews.checks.rules.low_confidence import (
    TotalsMismatch,
    is_clearly_not_an_invoice,
    is_due_for_spot_check,
)
from reviews.checks.services import checking
from reviews.companies.models import Company
from reviews.invoices.models import Invoice, Reason, Route
from reviews.invoices.services.transitions import move
from reviews.processing.services import failures


def screen(context: InvoiceContext, *, attempt: int) -> None:
    """The caller holds the write lock."""
    invoice = context.invoice
    checking.link_invoice(context)
    findings = run_checks(context)
    if _fail_if_certain(context, findings):
        return
    invoice.route = Route.REVIEW if findings else _route_when_clean(invoice, context.company)
    if invoice.route == Route.STRAIGHT:
        rounds.open_round(context, invoice.request_approval, actor=None, data={"attempt": attempt})
        return
    checking.store_findings(invoice, findings or run_checks(context))
    data = {"attempt": attempt, **checking.findings_data(invoice)}
    move(invoice, invoice.request_review, actor=None, data=data)


def _fail_if_certain(context: InvoiceContext, findings: list[Finding]) -> bool:
    invoice, reading = context.invoice, context.reading
    wrong_sums = next((f for f in findings if f.code == TotalsMismatch.code), None)
    duplicate = certain_duplicate(context.duplicates, findings)
    # A correction may keep its number and total, and a file may hold a new invoice after a known one.
    may_be_new = context.correction is not None or bool(reading and reading.several_invoices)
    if may_be_new and not (duplicate and duplicate.likeness is Likeness.SAME_FILE):
        return False
    if duplicate and duplicate.invoice_id:
        failures.fail_as_duplicate(invoice, Invoice.objects.get(pk=duplicate.invoice_id))
    elif duplicate:
        failures.fail(invoice, Reason.DUPLICATE, duplicate.message)
    elif reading and is_clearly_not_an_invoice(reading, context.company.thresholds):
        message = f"This is not an invoice. {reading.kind_reason}".strip()
        failures.fail(invoice, Reason.NOT_AN_INVOICE, message)
    elif reading and reading.exact and wrong_sums and not reading.conflicts:
        failures.fail(invoice, Reason.TOTALS_MISMATCH, wrong_sums.message)
    else:
        return False
    return True


def _route_when_clean(invoice: Invoice, company: Company) -> Route:
    last = Invoice.objects.aggregate(last=Max("clean_position"))["last"]
    invoice.clean_position = position = (last or 0) + 1
    return Route.SPOT_CHECK if is_due_for_spot_check(position, company.spot_check_percent) else Route.STRAIGHT
