"""Finding the suppliers and the other invoices that an invoice's details point to."""

from django.db.models import Q
from rapidfuzz import fuzz, process

from reviews.models import Invoice, Reason, State, Supplier
from reviews.models.states import PAYABLE
from reviews.rules.duplicates import Twin
from reviews.rules.text import identifier_key, name_key


def suppliers_for(*, name: str, tax_id: str) -> list[Supplier]:
    """One supplier when the evidence agrees; several when the name and the tax id disagree."""
    by_name = list(Supplier.objects.filter(name_key=name_key(name))) if name else []
    by_tax_id = Supplier.objects.exclude(tax_id="").filter(tax_id=identifier_key(tax_id)).first()
    if by_tax_id is None:
        return by_name
    return [by_tax_id] if by_tax_id in by_name else [by_tax_id, *by_name]


def similar_suppliers(name: str) -> list[Supplier]:
    """A few for a reviewer to choose from. They are never matched by themselves."""
    if len(key := name_key(name)) < 2:
        return []
    keys = dict(Supplier.objects.values_list("pk", "name_key"))
    best = [pk for _, _, pk in process.extract(key, keys, scorer=fuzz.WRatio, limit=3, score_cutoff=75)]
    return sorted(Supplier.objects.filter(pk__in=best), key=lambda supplier: best.index(supplier.pk))


def first_with_same_file(invoice: Invoice) -> Invoice | None:
    return Invoice.objects.filter(document_id=invoice.document_id, pk__lt=invoice.pk).first()


def twins_of(invoice: Invoice) -> tuple[Twin, ...]:
    others = _with_same_details(invoice)
    if (first := first_with_same_file(invoice)) and first not in others:
        others.insert(0, first)
    return tuple(
        Twin(
            invoice_id=other.pk,
            same_file=other.document_id == invoice.document_id,
            same_date=invoice.invoice_date is not None and other.invoice_date == invoice.invoice_date,
            rejection=other.failure_message if other.failure_reason == Reason.REJECTED else "",
        )
        for other in others
    )


def _with_same_details(invoice: Invoice) -> list[Invoice]:
    same_supplier = _same_supplier(invoice)
    if not (same_supplier and invoice.number_key) or invoice.total_minor is None:
        return []
    counts = (
        Q(state__in=[State.NEEDS_REVIEW, *PAYABLE])
        | Q(state=State.EXTRACTED, pk__lt=invoice.pk)  # Of two that await screening, the first stands.
        | Q(failure_reason=Reason.REJECTED)
    )
    same = {name: getattr(invoice, name) for name in ("number_key", "kind", "currency", "total_minor")}
    return list(Invoice.objects.filter(same_supplier, counts, **same).exclude(pk=invoice.pk))


def _same_supplier(invoice: Invoice) -> Q:
    """By the supplier on file, and by what is printed where either invoice has none yet."""
    printed = Q()
    if invoice.supplier_key:
        printed |= Q(supplier_key=invoice.supplier_key)
    if invoice.supplier_tax_id:
        printed |= Q(supplier_tax_id=invoice.supplier_tax_id)
    if invoice.supplier_id is None:
        return printed
    return Q(supplier_id=invoice.supplier_id) | (printed & Q(supplier=None))
