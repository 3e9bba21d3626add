"""Keep an invoice's stored findings up to date."""

from django.db.models import QuerySet

from reviews.checks.context import InvoiceContext
from reviews.checks.models import InvoiceFinding
from reviews.checks.registry import run_checks
from reviews.checks.rules.corrections import ADDS
from reviews.checks.rules.findings import Finding, pick_choice
from reviews.core import audit
from reviews.core.lock import assert_locked, write_lock
from reviews.invoices.models import Invoice, State

_LINK_FIELDS = ["supplier", "due_date", "is_due_by_terms", "corrects_key", "replaces"]


def link_invoice(context: InvoiceContext) -> None:
    """Set the invoice's supplier, the due date by its terms, and the invoice that it corrects.

    This comes before `run_checks`. The caller saves the invoice.
    """
    invoice = context.invoice
    invoice.set_supplier(context.supplier_match.supplier)
    invoice.corrects_key, invoice.replaces_id = "", None
    if correction := context.correction:
        answer = context.answers.get(correction.finding_key, "")
        if replaced := correction.originals.get(answer):
            invoice.replaces_id = replaced.invoice_id
        if answer != ADDS:
            original = replaced or correction.original
            invoice.corrects_key = original.number_key if original else correction.named_key


def store_findings(invoice: Invoice, findings: list[Finding]) -> bool:
    """Replace the invoice's findings, keeping the waivers of those that remain. True if any came or went."""
    assert_locked()
    wanted = {finding.key: finding for finding in findings}
    rows = () if invoice.is_new else InvoiceFinding.objects.filter(invoice=invoice)
    present = {row.key: row for row in rows}
    if present.keys() - wanted.keys():
        invoice.findings.exclude(key__in=wanted).delete()
    for key in present.keys() & wanted.keys():
        row, values = present[key], InvoiceFinding.column_values(wanted[key])
        if row.answer and (choice := pick_choice(wanted[key].choices, row.answer)) and choice.changes:
            values |= {"answer": "", "waived_by_id": None}  # The invoice no longer agrees with the answer.
        if changed := {name: value for name, value in values.items() if getattr(row, name) != value}:
            invoice.findings.filter(key=key).update(**changed)
    InvoiceFinding.objects.bulk_create(
        InvoiceFinding(invoice_id=invoice.pk, **InvoiceFinding.column_values(finding))
        for key, finding in wanted.items()
        if key not in present
    )
    return present.keys() != wanted.keys()


def recheck(invoice: Invoice, *, context: InvoiceContext | None = None) -> bool:
    """Link and check the invoice, and store its findings. The caller holds the write lock, and saves."""
    context = context or InvoiceContext(invoice)
    link_invoice(context)
    return store_findings(invoice, run_checks(context))


def recheck_in_review(invoices: QuerySet[Invoice]) -> None:
    """Call under the write lock after a change to what is on file, so that no settled question is asked."""
    for invoice in invoices.filter(state=State.NEEDS_REVIEW):
        changed = recheck(invoice)
        invoice.save(update_fields=_LINK_FIELDS)
        if changed:
            audit.record("recheck", actor=None, invoice=invoice, data=findings_data(invoice))


def recheck_outside_lock(invoices: QuerySet[Invoice]) -> None:
    """As `recheck_in_review`, after a wide change. The lock is taken only for an invoice that is out of date.

    This need not commit with the change, since submitting an invoice checks it once more.
    """
    for invoice in invoices.filter(state=State.NEEDS_REVIEW).prefetch_related("findings"):
        if _is_out_of_date(invoice):
            with write_lock():
                recheck_in_review(Invoice.objects.filter(pk=invoice.pk))


def findings_data(invoice: Invoice) -> dict[str, object]:
    """The invoice's findings, as the data of an audit event."""
    return {"findings": list(invoice.findings.values("code", "field", "message"))}


def _is_out_of_date(invoice: Invoice) -> bool:
    stored = invoice.supplier_id, invoice.due_date, {(f.key, f.message) for f in invoice.findings.all()}
    context = InvoiceContext(invoice)
    link_invoice(context)
    return stored != (
        invoice.supplier_id,
        invoice.due_date,
        {(f.key, f.message) for f in run_checks(context)},
    )
