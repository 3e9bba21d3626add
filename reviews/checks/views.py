"""An invoice side by side with the one that it may duplicate."""

from collections.abc import Iterator

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from reviews.checks.rules.comparison import ComparedValue, compare
from reviews.checks.rules.duplicates import side_by_side
from reviews.checks.selectors.duplicates import find_duplicates, identity_of
from reviews.core import money
from reviews.imports.models import PaidInvoice
from reviews.invoices.fields import LABELS
from reviews.invoices.models import Invoice
from reviews.invoices.views.viewer import DocumentViewer
from reviews.ui.access import EVERYONE, Request, allow
from reviews.ui.formatting import day


@allow(*EVERYONE)
@require_safe
def compare_with_original(request: Request, pk: int) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    if invoice.duplicate_of_id:
        return redirect("compare", pk, invoice.duplicate_of_id)
    if match := next(iter(find_duplicates(invoice)), None):
        route = "compare" if match.invoice_id else "compare_paid"
        return redirect(route, pk, match.invoice_id or match.theirs.paid_invoice_id)
    return redirect(invoice)


@allow(*EVERYONE)
@require_safe
def compare_invoices(request: Request, pk: int, other: int, *, imported: bool = False) -> HttpResponse:
    invoice = get_object_or_404(Invoice, pk=pk)
    original: Invoice | PaidInvoice = (
        get_object_or_404(PaidInvoice, pk=other) if imported else get_object_or_404(Invoice, pk=other)
    )
    rows = list(side_by_side(identity_of(invoice), identity_of(original)))
    viewer = DocumentViewer.for_invoice(invoice)
    context: dict[str, object] = {"invoice": invoice, "ours": viewer, "rows": rows}
    if isinstance(original, Invoice):
        rows += _other_details(invoice, original)
        context |= {"other": original, "theirs": DocumentViewer.for_invoice(original)}
    else:
        context["paid"] = original
    return render(request, "checks/compare.html", context)


def _other_details(ours: Invoice, theirs: Invoice) -> Iterator[ComparedValue]:
    for name in ("supplier_tax_id", "po_number", "iban"):
        if any(values := [getattr(side, name) for side in (ours, theirs)]):
            yield compare(LABELS[name], *values)
    yield compare(LABELS["due_date"], day(ours.due_date), day(theirs.due_date), whole=True)
    yield compare(LABELS["lines"], _lines(ours), _lines(theirs), whole=True)


def _lines(invoice: Invoice) -> str:
    lines = invoice.details.lines
    return "\n".join(f"{line.description}: {money.show(line.amount, invoice.currency)}" for line in lines)
