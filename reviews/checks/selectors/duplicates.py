"""Find the invoices that an invoice may duplicate. `rules.duplicates` decides among the candidates."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Q

from reviews.checks.models import InvoiceFinding
from reviews.checks.rules.duplicates import DuplicateMatch, InvoiceIdentity, Likeness, match_duplicates
from reviews.core.text import identifier_key
from reviews.imports.models import PaidInvoice
from reviews.invoices.models import PAYABLE, Invoice, Reason, State

WINDOW_DAYS = 400  # For nearly equal numbers. Equal ones are found on any date.


def find_duplicates(invoice: Invoice) -> list[DuplicateMatch]:
    """The invoices, received or imported as paid, that this one may repeat. The strongest match is first."""
    ours = identity_of(invoice)
    matches = match_duplicates(ours, _candidates(invoice))
    if first := first_with_same_file(invoice):
        others = [match for match in matches if match.invoice_id != first.pk]
        return [DuplicateMatch(ours, identity_of(first), Likeness.SAME_FILE), *others]
    return matches


def duplicates_to_review(invoice: Invoice) -> list[DuplicateMatch]:
    """A pair that was ruled "not a duplicate" on the other invoice is not asked about again on this one."""
    matches = find_duplicates(invoice)
    ruled = _rulings(matches)
    return [match for match in matches if invoice.pk in ruled.get(match.finding.key, {invoice.pk})]


def unreviewed_duplicate(invoice: Invoice) -> DuplicateMatch | None:
    """For an invoice past review: a match that is past review too, and that nobody has ruled on."""
    matches = [match for match in find_duplicates(invoice) if match.theirs.is_payable]
    ruled = _rulings(matches)
    return next((match for match in matches if match.finding.key not in ruled), None)


def first_with_same_file(invoice: Invoice) -> Invoice | None:
    earlier = Invoice.objects.filter(document_id=invoice.document_id, pk__lt=invoice.pk)
    return earlier.first() if earlier.exists() else None  # There seldom is one, and its row is wide.


def identity_of(row: Invoice | PaidInvoice, *, same_supplier: bool = True) -> InvoiceIdentity:
    values = (row.payee, row.invoice_number, row.invoice_date, row.currency, row.total)
    if isinstance(row, PaidInvoice):
        return InvoiceIdentity(*values, paid_invoice_id=row.pk, same_supplier=same_supplier)
    return InvoiceIdentity(
        *values,
        invoice_id=row.pk,
        same_supplier=same_supplier,
        is_payable=row.state in PAYABLE,
        rejection=row.failure_message if row.failure_reason == Reason.REJECTED else "",
    )


def _rulings(matches: Sequence[DuplicateMatch]) -> dict[str, set[int]]:
    """The invoices on which each pair was ruled "not a duplicate", by the key of its finding."""
    if not matches:
        return {}
    sides = {side.invoice_id for match in matches for side in (match.ours, match.theirs) if side.invoice_id}
    rulings: dict[str, set[int]] = {}
    waived = InvoiceFinding.objects.filter(invoice__in=sides).exclude(waived_by=None)
    for key, invoice_id in waived.values_list("key", "invoice"):
        rulings.setdefault(key, set()).add(invoice_id)
    return rulings


def _candidates(invoice: Invoice) -> list[InvoiceIdentity]:
    """The queries hold only conditions that an index answers. The few rows are filtered here."""
    if not invoice.number_key or invoice.total_minor is None:
        return []
    number, total = Q(number_key=invoice.number_key), Q(total_minor=invoice.total_minor)
    unassigned = Q(supplier=None)
    near = (number & total) | (unassigned & number) | (unassigned & total)
    if invoice.supplier_id:
        own, day = Q(supplier=invoice.supplier_id), invoice.invoice_date
        near |= own & number
        if day:
            span = timedelta(days=WINDOW_DAYS)
            near |= own & total & Q(invoice_date__range=(day - span, day + span))
            near |= own & Q(invoice_date=day)
        near |= own & total & (Q(invoice_date=None) if day else Q())
    rows: list[Invoice | PaidInvoice] = []
    if ids := {*Invoice.objects.filter(near).order_by().values_list("pk", flat=True)} - {invoice.pk}:
        received = Invoice.objects.filter(pk__in=ids).select_related("supplier").defer("lines")
        rows += [other for other in received if _can_be_original(other, invoice)]
    if PaidInvoice.objects.exists():  # Far cheaper to ask than the conditions are to compile.
        rows += PaidInvoice.objects.filter(near).prefetch_related("supplier")
    return [
        identity_of(row, same_supplier=_same_supplier(invoice, row))
        for row in rows
        if row.kind == invoice.kind
    ]


def _can_be_original(other: Invoice, invoice: Invoice) -> bool:
    if other.state == State.EXTRACTED:
        return other.pk < invoice.pk  # Of two that await screening, the first is the original.
    is_live = other.state in (State.NEEDS_REVIEW, *PAYABLE)
    return is_live or other.failure_reason == Reason.REJECTED


def _same_supplier(invoice: Invoice, other: Invoice | PaidInvoice) -> bool:
    """By the supplier on file, and by what is printed where either has none yet."""
    if invoice.supplier_id and other.supplier_id:
        return invoice.supplier_id == other.supplier_id
    return not _supplier_keys(invoice).isdisjoint(_supplier_keys(other))


def _supplier_keys(row: Invoice | PaidInvoice) -> set[str]:
    keys = {row.supplier_key, identifier_key(row.supplier_tax_id) if isinstance(row, Invoice) else ""}
    if row.supplier:
        keys |= {row.supplier.name_key, row.supplier.tax_id}
    return keys - {""}
