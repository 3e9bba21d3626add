"""What is ready to pay, and the payment runs."""

import uuid
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from io import BytesIO

from django.contrib import messages
from django.db.models import Count, Q
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from reviews.models import Event, Payment, PaymentRun, Role
from reviews.rules import money
from reviews.rules.text import one_line
from reviews.services import payments as paying
from reviews.web import timeline
from reviews.web.access import Request, allow
from reviews.web.dialogs import chosen_ids, reporting
from reviews.web.paging import page_of
from reviews.workflow.errors import RefusedError

for_payers = allow(Role.PAYER, readers=(Role.AUDITOR,))


@for_payers
def payments(request: Request) -> HttpResponse:
    if request.method == "POST":
        key = one_line(request.POST.get("request_key", ""), 64) or uuid.uuid4().hex
        try:
            return redirect(
                paying.export(round_ids=chosen_ids(request, "round"), request_key=key, actor=request.user)
            )
        except RefusedError as refusal:
            messages.error(request, str(refusal))
            return redirect("payments")
    rows = [(invoice, paying.left_out_because(invoice)) for invoice in paying.ready()[: paying.MAX_RUN]]
    payable = [invoice for invoice, reason in rows if not reason]
    open_payments = Count("payments", filter=Q(payments__status=Payment.Status.EXPORTED))
    runs = PaymentRun.objects.defer("content").annotate(size=Count("payments"), open=open_payments)
    context = {
        "payable": payable,
        "left_out": [(invoice, reason) for invoice, reason in rows if reason],
        "totals": _totals((invoice.currency, invoice.amount_to_pay_minor or 0) for invoice in payable),
        "request_key": uuid.uuid4().hex,
        "page": page_of(request, runs.select_related("created_by").order_by("-pk")),
    }
    return render(request, "payments/list.html", context)


@for_payers
def payment_run(request: Request, pk: int) -> HttpResponse:
    run = get_object_or_404(PaymentRun.objects.defer("content"), pk=pk)
    if request.method == "POST":
        with reporting(request, "The run is marked as paid."):
            paying.mark_run_paid(run_id=pk, actor=request.user)
        return redirect(run)
    lines = list(run.payments.select_related("invoice__supplier", "round__bank_account"))
    events = list(Event.objects.filter(subject=Event.subject_for(run)).select_related("actor").reverse())
    context = {
        "run": run,
        "payments": lines,
        "totals": _totals((payment.currency, payment.amount_minor) for payment in lines),
        "is_open": any(payment.status == Payment.Status.EXPORTED for payment in lines),
        "unsafe_because": paying.unsafe_because(run),
        "was_downloaded": any(event.action == "download" for event in events),
        "entries": timeline.entries(events),
    }
    return render(request, "payments/run.html", context)


@for_payers
@require_safe
def payment_file(request: Request, pk: int) -> HttpResponseBase:
    run = get_object_or_404(PaymentRun, pk=pk)
    try:
        content = BytesIO(paying.download(run=run, actor=request.user))
    except RefusedError as refusal:
        messages.error(request, str(refusal))
        return redirect(run)
    return FileResponse(content, as_attachment=True, filename=f"payment-run-{pk}.{run.format}")


def _totals(amounts: Iterable[tuple[str, int]]) -> list[tuple[str, Decimal]]:
    sums: Counter[str] = Counter()
    for currency, minor in amounts:
        sums[currency] += minor
    return [(currency, money.from_minor(minor, currency)) for currency, minor in sorted(sums.items())]
