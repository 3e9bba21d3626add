"""Decides whether an invoice that has been read fails, needs review or goes to approval."""

from dataclasses import replace

from django.db.models import Max

from reviews.approvals.services import rounds
from reviews.checks.rules.checks import Facts, check, is_spot_check
from reviews.checks.rules.duplicates import Likeness, certain_original
from reviews.checks.rules.findings import Code, Finding
from reviews.checks.rules.low_confidence import is_clearly_not_an_invoice
from reviews.checks.services import checking
from reviews.checks.services.context import Dossier
from reviews.companies.models import Company
from reviews.invoices.models import Invoice, Reason, Route
from reviews.invoices.services.transitions import move
from reviews.processing.services import failures


def screen(dossier: Dossier, *, attempt: int) -> None:
    """The caller holds the write lock."""
    invoice, facts = dossier.invoice, checking.gather(dossier)
    findings = check(facts)
    if _fail_if_certain(invoice, facts, findings):
        return
    invoice.route = Route.REVIEW if findings else _route_when_clean(invoice, dossier.company)
    if invoice.route == Route.STRAIGHT:
        rounds.open_round(dossier, invoice.request_approval, actor=None, data={"attempt": attempt})
        return
    checking.store(invoice, findings or check(replace(facts, spot_check=True)))
    move(invoice, invoice.request_review, actor=None, data={"attempt": attempt, **checking.summary(invoice)})


def _fail_if_certain(invoice: Invoice, facts: Facts, findings: list[Finding]) -> bool:
    reading = facts.reading
    wrong_sums = next((f for f in findings if f.code is Code.TOTALS_MISMATCH), None)
    twin = certain_original(facts.twins, findings)
    # A correction may keep its number and total, and a file may hold a new invoice after a known one.
    may_be_new = facts.correction is not None or bool(reading and reading.several_invoices)
    if may_be_new and not (twin and twin.likeness is Likeness.SAME_FILE):
        return False
    if twin and twin.invoice_id:
        failures.fail_as_duplicate(invoice, Invoice.objects.get(pk=twin.invoice_id))
    elif twin:
        failures.fail(invoice, Reason.DUPLICATE, twin.message)
    elif reading and is_clearly_not_an_invoice(reading, facts.thresholds):
        failures.fail(
            invoice, Reason.NOT_AN_INVOICE, f"This is not an invoice. {reading.kind_reason}".strip()
        )
    elif reading and reading.exact and wrong_sums and not reading.conflicts:
        failures.fail(invoice, Reason.TOTALS_MISMATCH, wrong_sums.message)
    else:
        return False
    return True


def _route_when_clean(invoice: Invoice, company: Company) -> Route:
    last = Invoice.objects.aggregate(last=Max("clean_position"))["last"]
    invoice.clean_position = position = (last or 0) + 1
    return Route.SPOT_CHECK if is_spot_check(position, company.spot_check_percent) else Route.STRAIGHT
