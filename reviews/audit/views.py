"""The audit trail page, and downloads of evidence packs and checkpoints."""

from datetime import timedelta
from typing import IO

from django.contrib import messages
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST, require_safe

from extraction.limits import MEGABYTE
from reviews.audit import timeline
from reviews.audit.forms import EventFilterForm, PeriodForm
from reviews.audit.models import AuditHead, Event
from reviews.audit.services import evidence
from reviews.core.errors import RefusedError
from reviews.invoices.models import Invoice
from reviews.ui.access import Request, allow
from reviews.ui.dialogs import post_data, refusals_shown_in
from reviews.ui.downloads import download_headers
from reviews.ui.paging import paginate_uncounted

for_auditors = allow(*evidence.AUDIT_ROLES)


@for_auditors
@require_safe
def audit_trail(request: Request) -> HttpResponse:
    form = EventFilterForm(request.GET)
    numbers = form.events().values_list("number", flat=True)  # Whole rows sort slowly.
    page = paginate_uncounted(request, numbers)
    events = Event.objects.filter(number__in=list(page)).select_related("actor", "invoice__supplier")
    context = {"form": form, "page": page, "entries": timeline.describe_events(events.reverse())}
    return render(request, "audit/trail.html", context)


@for_auditors
def period_evidence(request: Request) -> HttpResponseBase:
    today = request.company.today()
    form = PeriodForm(post_data(request), initial={"first": today - timedelta(days=29), "last": today})
    if form.is_valid():
        with refusals_shown_in(form):
            pack = evidence.pack_for_period(period=form.period, actor=request.user)
            return _pack_response(pack, f"{form.period.first}-to-{form.period.last}")
    context = {
        "form": form,
        "max_invoices": evidence.MAX_INVOICES,
        "max_megabytes": evidence.MAX_ORIGINAL_BYTES // MEGABYTE,
        "head": AuditHead.load(),
        "last_export": Event.objects.filter(action="export_head").select_related("actor").last(),
    }
    return render(request, "audit/evidence.html", context)


@for_auditors
@require_GET
def invoice_evidence(request: Request, pk: int) -> HttpResponseBase:
    invoice = get_object_or_404(Invoice, pk=pk)
    try:
        return _pack_response(evidence.pack_for_invoice(invoice=invoice, actor=request.user), f"invoice-{pk}")
    except RefusedError as refusal:
        messages.error(request, str(refusal))
        return redirect(invoice)


@for_auditors
@require_POST
def export_checkpoint(request: Request) -> HttpResponse:
    checkpoint = evidence.export_checkpoint(actor=request.user)
    name = f"audit-checkpoint-{request.company.today()}-{checkpoint.number}.json"
    return HttpResponse(checkpoint.as_text(), content_type="application/json", headers=download_headers(name))


def _pack_response(pack: IO[bytes], scope: str) -> FileResponse:
    return FileResponse(pack, as_attachment=True, filename=f"evidence-{scope}.zip")
