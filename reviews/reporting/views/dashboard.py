"""The dashboard, and the stays behind its waiting times."""

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from reviews.core.periods import Period
from reviews.intake.models import Mailbox
from reviews.invoices.models import State
from reviews.operations.services import monitoring
from reviews.reporting.selectors import performance
from reviews.reporting.selectors.workload import OPEN
from reviews.reporting.views.charts import time_taken
from reviews.reporting.views.panels import DEFAULT_SPAN, SPANS, Past, Present, Span
from reviews.ui.access import EVERYONE, Request, allow
from reviews.ui.paging import page_of


@allow(*EVERYONE)
@require_safe
def dashboard(request: Request) -> HttpResponse:
    context = {
        "spans": SPANS,
        "present": Present(),
        "past": Past(*_chosen_period(request)),
        "mailboxes": Mailbox.objects.defer("password"),
        "unpolled": monitoring.unpolled_mailboxes(),
    }
    return render(request, "reporting/dashboard.html", context)


@allow(*EVERYONE)
@require_safe
def stays(request: Request) -> HttpResponse:
    if (state := request.GET.get("state", State.NEEDS_REVIEW)) not in OPEN:
        raise Http404
    span, period = _chosen_period(request)
    page = page_of(request, performance.stays(state, period).prefetch_related("invoice__supplier"))
    context = {
        "state": State(state),
        "span": span,
        "page": page,
        "stays": [(stay, time_taken(stay.milliseconds / 1000)) for stay in page],
    }
    return render(request, "reporting/time_in_status.html", context)


def _chosen_period(request: Request) -> tuple[Span, Period]:
    span = next((span for span in SPANS if str(span.days) == request.GET.get("days")), DEFAULT_SPAN)
    return span, Period.ending(timezone.localdate(), days=span.days, zone=timezone.get_current_timezone())
