"""An invoice side by side with the one that it may repeat."""

from collections.abc import Iterator

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from reviews.checks.rules.comparison import Compared, compare
from reviews.checks.rules.duplicates import side_by_side
from reviews.core import money
from reviews.imports.models import PaidInvoice
from reviews.invoices.fields import LABELS
from reviews.invoices.models import Invoice
from reviews.invoices.views.viewer import DocumentViewer
from reviews.suppliers import selectors as matching
from reviews.ui.access import EVERYONE, Request, allow
from reviews.ui.formatting import day


@allow(*EVERYONE)
@require_safe
def compare_with_original(request: Request, pk: int) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    if invoice.duplicate_of_id:
        return redirect("compare", pk, invoice.duplicate_of_id)
    if twin := next(iter(matching.twins_of(invoice)), None):
        route = "compare" if twin.invoice_id else "compare_paid"
        return redirect(route, pk, twin.invoice_id or twin.theirs.paid_invoice_id)
    return redirect(invoice)


@allow(*EVERYONE)
@require_safe
def compare_invoices(request: Request, pk: int, other: int, *, imported: bool = False) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    twin: Invoice | PaidInvoice = (
        get_object_or_404(PaidInvoice, pk=other) if imported else get_object_or_404(Invoice, pk=other)
    )
    rows = list(side_by_side(matching.entry_of(invoice), matching.entry_of(twin)))
    context: dict[str, object] = {
        "invoice": invoice,
        "ours": DocumentViewer.for_invoice(invoice),
        "rows": rows,
    }
    if isinstance(twin, Invoice):
        rows += _other_details(invoice, twin)
        context |= {"other": twin, "theirs": DocumentViewer.for_invoice(twin)}
    else:
        context["paid"] = twin
    return render(request, "checks/compare.html", context)


def _other_details(ours: Invoice, theirs: Invoice) -> Iterator[Compared]:
    for name in ("supplier_tax_id", "po_number", "iban"):
        if any(values := [getattr(side, name) for side in (ours, theirs)]):
            yield compare(LABELS[name], *values)
    yield compare(LABELS["due_date"], day(ours.due_date), day(theirs.due_date), whole=True)
    yield compare(LABELS["lines"], _lines(ours), _lines(theirs), whole=True)


def _lines(invoice: Invoice) -> str:
    lines = invoice.details.lines
    return "\n".join(f"{line.description}: {money.show(line.amount, invoice.currency)}" for line in lines)
