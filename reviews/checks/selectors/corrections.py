"""Links a corrected invoice to its original."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal

from django.db.models import Q, QuerySet

from extraction.reading import Kind, Remark, Topic
from reviews.checks.rules.corrections import ADDS, REPLACES, Correction, Original
from reviews.core.text import number_key
from reviews.imports.models import PaidInvoice
from reviews.intake.rules.attachment_grouping import quoted_numbers
from reviews.invoices.models import PAYABLE, TIMEOUTS, Invoice, Reason, State

CANDIDATES = 4
_COMPARED = ("supplier", "invoice_number", "corrects_key")
_SETTLED = (State.EXPORTED, State.PAID)
# An invoice that timed out can be reopened, so it still counts.
_STANDING = ~Q(state=State.FAILED) | Q(failure_reason__in=TIMEOUTS)


def link(invoice: Invoice, remarks: Sequence[Remark], answers: Mapping[str, str]) -> Correction | None:
    """Also points the invoice at the one that it corrects; the caller saves it."""
    invoice.corrects_key, invoice.replaces_id = "", None
    found = [remark for remark in remarks if remark.topic is Topic.CORRECTS]
    if not found or invoice.kind == Kind.CREDIT_NOTE:
        return None
    remark = max(found, key=lambda each: bool(each.value))
    named = number_key(remark.value)[:100]
    original = _original(invoice, {named} if named else {*quoted_numbers(remark.text), invoice.number_key})
    latest = () if original else _others(invoice).filter(_STANDING).order_by("-pk")[:CANDIDATES]
    correction = Correction(remark, original, tuple(map(_described, latest)))
    answer = answers.get(correction.finding(invoice.details).key, "")
    if replaced := correction.originals.get(answer):
        invoice.replaces_id = replaced.invoice_id
    if answer != ADDS:
        invoice.corrects_key = corrected.number_key if (corrected := replaced or original) else named
    return correction


def corrections_of(invoice: Invoice) -> dict[int, str]:
    """The number of each standing invoice that says it corrects this one, by its id."""
    if not (invoice.supplier_id and invoice.number_key) or invoice.kind == Kind.CREDIT_NOTE:
        return {}
    named = Invoice.objects.filter(corrects_key=invoice.number_key, corrects_key__gt="")
    if not named.exists():  # There seldom is one, and this is far cheaper to ask.
        return {}
    rows = named.filter(_STANDING, supplier=invoice.supplier_id)
    return {other.pk: other.invoice_number for other in rows.only(*_COMPARED) if _corrects(other, invoice)}


def undecided(invoices: Collection[Invoice]) -> dict[int, int]:
    """For each of these invoices that has one, a correction that has not passed review."""
    waiting: dict[tuple[int | None, str], list[Invoice]] = {}
    rows = Invoice.objects.filter(_STANDING, corrects_key__gt="", closed_at=None).exclude(state__in=PAYABLE)
    for other in rows.only(*_COMPARED):
        waiting.setdefault((other.supplier_id, other.corrects_key), []).append(other)
    return {
        invoice.pk: other.pk
        for invoice in invoices
        for other in waiting.get((invoice.supplier_id, invoice.number_key), ())
        if _corrects(other, invoice)
    }


def _corrects(other: Invoice, invoice: Invoice) -> bool:
    """Of two corrections under the original's own number, the later one stands."""
    is_superseded = invoice.corrects_key == other.corrects_key and other.pk < invoice.pk
    return other.pk != invoice.pk and not is_superseded and invoice.kind != Kind.CREDIT_NOTE


def _others(invoice: Invoice) -> QuerySet[Invoice]:
    theirs = Q(supplier=invoice.supplier_id) if invoice.supplier_id else Q(supplier_key=invoice.supplier_key)
    rows = Invoice.objects.filter(theirs, kind=Kind.INVOICE.value, filed_as="").exclude(pk=invoice.pk)
    return rows.exclude(failure_reason=Reason.DUPLICATE).exclude(number_key="")


def _original(invoice: Invoice, keys: set[str]) -> Original | None:
    """The invoice with one of these numbers or, if that has been replaced already, its replacement."""
    others = _others(invoice).exclude(corrects_key__in=keys, pk__gt=invoice.pk)
    rows = others.filter(Q(number_key__in=keys) | Q(corrects_key__in=keys, corrects_key__gt="")).order_by(
        "-pk"
    )
    if standing := rows.filter(_STANDING).first():
        return _described(standing)
    paid = PaidInvoice.objects.filter(supplier=invoice.supplier_id or 0, number_key__in=keys)
    if imported := paid.filter(kind=Kind.INVOICE.value).last():
        values = (imported.total, imported.currency, imported.total)
        return Original(
            imported.invoice_number,
            imported.number_key,
            "imported as paid",
            *values,
            paid_invoice_id=imported.pk,
        )
    return _described(failed) if (failed := rows.first()) else None


def _described(invoice: Invoice) -> Original:
    standing = invoice.get_failure_reason_display() or invoice.get_state_display()
    values = (invoice.total, invoice.currency, _settled(invoice), invoice.pk)
    return Original(invoice.invoice_number, invoice.number_key, standing.lower(), *values)


def _settled(invoice: Invoice) -> Decimal:
    """An unpaid correction of a paid invoice leaves the charge paid as far as that one went."""
    seen: set[int] = set()
    while invoice.state not in _SETTLED and invoice.replaces and invoice.pk not in seen:
        seen.add(invoice.pk)
        invoice = invoice.replaces
    if invoice.state in _SETTLED:
        return invoice.total or Decimal(0)
    imported = invoice.findings.filter(answer=REPLACES).exclude(paid_invoice=None).first()
    return imported.paid_invoice.total if imported and imported.paid_invoice else Decimal(0)
