"""What is ready to pay, and making a run of it."""

import uuid
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from reviews.accounts.models import Role
from reviews.core.errors import RefusedError
from reviews.payments.forms import ConfirmationForm, SelectionForm
from reviews.payments.models import PayingAccount, Payment, PaymentRun
from reviews.payments.services import bank_check, plans, run_checks
from reviews.payments.services import runs as payment_runs
from reviews.ui.access import Request, allow
from reviews.ui.dialogs import chosen_ids
from reviews.ui.formatting import day
from reviews.ui.paging import PAGE_SIZE, QUEUE_SIZE, page_of

MOST_LEFT_OUT = 200  # Shown at once.


@allow(Role.PAYER, Role.AUDITOR)
@require_safe
def payments(request: Request) -> HttpResponse:
    usual = PayingAccount.objects.filter(is_active=True).first()
    form = SelectionForm(request.GET if "account" in request.GET else {"account": usual})
    form.is_valid()
    in_run = Payment.objects.filter(run=OuterRef("pk")).order_by().values("run")
    runs = PaymentRun.objects.for_lists().select_related("created_by", "account")
    runs = runs.annotate(size=Subquery(in_run.annotate(size=Count("pk")).values("size")))
    context = {
        "form": form,
        **(
            {"restore": restore}
            if (restore := bank_check.blocking_reason())
            else _queue(form, "all" in request.GET)
        ),
        "has_no_account": usual is None,
        "most": plans.MAX_RUN,
        "page": page_of(request, runs),
    }
    return render(request, "payments/list.html", context)


def _queue(form: SelectionForm, in_full: bool) -> dict[str, object]:
    """Planning a long run takes a second or so, and waits until it is asked for."""
    account, due_by = form.cleaned_data.get("account"), form.cleaned_data.get("due_by")
    ready = plans.ready_invoices(due_by)
    if not in_full and (count := ready.count()) > PAGE_SIZE:
        ids = list(ready.values_list("pk", flat=True)[:QUEUE_SIZE])
        return {"ready": count, "urgent": ready.filter(pk__in=ids)}
    return _shown(plans.plan_run(account=account, due_by=due_by))


def _shown(plan: plans.RunPlan) -> dict[str, object]:
    left_out = run_checks.left_out_rows(plan)[:MOST_LEFT_OUT]
    return {
        "plan": plan,
        "left_out": left_out,
        "may_pay_anyway": any(row.may_pay_anyway for row in left_out),
        "back": f"?{urlencode({'next': _list_url(plan.account)})}",
    }


def _list_url(account: PayingAccount | None) -> str:
    return reverse("payments", query={"account": account.pk if account else ""})


@allow(Role.PAYER)
@require_POST
def new_run(request: Request) -> HttpResponse:
    """Shows the transfers that the ticked invoices come to, and makes the run once that is confirmed."""
    invoice_ids, form = chosen_ids(request, "invoice"), ConfirmationForm(request.POST)
    anyway: dict[str, Any] = {
        "pay_anyway": chosen_ids(request, "pay_anyway"),
        "note": request.POST.get("note", ""),
    }
    is_changed = "again" in request.POST or not set(invoice_ids).issuperset(anyway["pay_anyway"])
    try:
        if form.is_valid() and not is_changed:
            return redirect(_confirm(request, invoice_ids, **form.cleaned_data, **anyway))
    except RefusedError as refusal:
        messages.error(request, str(refusal))
    try:
        return _preview(request, form, invoice_ids, anyway)
    except RefusedError as refusal:
        messages.error(request, str(refusal))
        return redirect(_list_url(form.cleaned_data.get("account")))


def _confirm(request: Request, ids: list[int], *, account: PayingAccount | None, **values: Any) -> PaymentRun:
    account_id = account.pk if account else None
    return payment_runs.create_run(account_id=account_id, invoice_ids=ids, actor=request.user, **values)


def _preview(
    request: Request, posted: ConfirmationForm, invoice_ids: list[int], anyway: dict[str, Any]
) -> HttpResponse:
    bank_check.require_checked()
    if "account" in posted.errors:
        raise RefusedError("That paying account is no longer in use.")
    if anyway["pay_anyway"]:  # Credit notes that waited for those invoices now join them.
        invoice_ids = list({*invoice_ids, *anyway["pay_anyway"], *chosen_ids(request, "waiting")})
    if invoice_ids:
        plan = plans.plan_run(account=posted.cleaned_data["account"], invoice_ids=invoice_ids, **anyway)
    elif "all" in request.POST and (selection := SelectionForm(request.POST)).is_valid():
        plan = plans.plan_run(**selection.cleaned_data)
    else:
        raise RefusedError("Tick at least one invoice first.")
    if not (plan.lines or any(plan.doubts.values())):
        raise RefusedError(plan.left_out[0][1] if plan.left_out else "None of those is still ready to pay.")
    data = {
        "account": plan.account.pk if plan.account else "",
        "digest": plan.digest,
        "request_key": uuid.uuid4().hex,
        "pay_on": request.POST.get("pay_on", day(plans.next_weekday())),
    }
    gone = len(set(invoice_ids) - {*plan.invoice_ids, *(each.pk for each, _ in plan.left_out)})
    context = {
        **_shown(plan),
        "checks": run_checks.check_plan(plan),
        "gone": gone,
        "form": ConfirmationForm(data),
    }
    return render(request, "payments/confirm.html", context)
