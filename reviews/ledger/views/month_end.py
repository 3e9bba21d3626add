"""The month-end list, as a page and as a file."""

from datetime import timedelta

from django.core.paginator import Page, Paginator
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from reviews.accounts.models import Role
from reviews.ledger.forms import MonthEndForm
from reviews.ledger.services.month_end import CurrencyTotals, export_month_end, unapproved_invoices
from reviews.ui.access import Request, allow
from reviews.ui.downloads import download_headers
from reviews.ui.paging import PAGE_SIZE

_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


@allow(Role.PAYER, Role.AUDITOR)
@require_safe
def month_end(request: Request) -> HttpResponse:
    form = _day_form(request)
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        day, totals = form.cleaned_data["day"], CurrencyTotals()
        asked = request.GET.get("page", "")
        wanted = max(int(asked), 1) if asked.isdecimal() and len(asked) < 10 else 1
        number, shown = 1, list[object]()
        # The totals need every invoice, but only one page of them is ever kept.
        for position, item in enumerate(totals.add_each(unapproved_invoices(day))):
            if position < wanted * PAGE_SIZE:
                if position % PAGE_SIZE == 0:
                    number, shown = position // PAGE_SIZE + 1, []
                shown.append(item)
        page = Page[object](shown, number, Paginator(range(totals.count), PAGE_SIZE))
        context |= {"day": day, "totals": totals, "page": page}
    return render(request, "ledger/month_end.html", context)


@allow(Role.PAYER, Role.AUDITOR)
@require_safe
def month_end_file(request: Request, extension: str) -> HttpResponseBase:
    form = _day_form(request)
    if not form.is_valid():
        return month_end(request)  # The page shows what is wrong with the date.
    day = form.cleaned_data["day"]
    chunks = export_month_end(day=day, extension=extension, actor=request.user)
    headers = download_headers(f"not-approved-{day}.{extension}")
    return StreamingHttpResponse(chunks, content_type=_TYPES[extension], headers=headers)


def _day_form(request: Request) -> MonthEndForm:
    last_month_end = request.company.today().replace(day=1) - timedelta(days=1)
    return MonthEndForm({"day": request.GET.get("day", last_month_end)})
