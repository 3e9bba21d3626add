"""The dashboard, and the list behind its time-in-status figures."""

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from reviews.core.periods import Period
from reviews.intake.models import Mailbox
from reviews.invoices.models import State
from reviews.operations.services import monitoring
from reviews.reporting.selectors import performance
from reviews.reporting.selectors.workload import OPEN_STATES
from reviews.reporting.views.panels import (
    DEFAULT_PERIOD,
    PERIOD_CHOICES,
    PeriodChoice,
    PeriodPanels,
    WorkloadPanels,
)
from reviews.ui.access import EVERYONE, Request, allow
from reviews.ui.formatting import short_duration
from reviews.ui.paging import paginate


@allow(*EVERYONE)
@require_safe
def dashboard(request: Request) -> HttpResponse:
    context = {
        "choices": PERIOD_CHOICES,
        "workload": WorkloadPanels(),
        "report": PeriodPanels(*_chosen_period(request)),
        "mailboxes": Mailbox.objects.defer("password"),
        "unpolled": monitoring.unpolled_mailboxes(),
    }
    return render(request, "reporting/dashboard.html", context)


@allow(*EVERYONE)
@require_safe
def time_in_status(request: Request) -> HttpResponse:
    if (state := request.GET.get("state", State.NEEDS_REVIEW)) not in OPEN_STATES:
        raise Http404
    choice, period = _chosen_period(request)
    page = paginate(request, performance.finished_stays(state, period).prefetch_related("invoice__supplier"))
    context = {
        "state": State(state),
        "choice": choice,
        "page": page,
        "stays": [(stay, short_duration(stay.milliseconds / 1000)) for stay in page],
    }
    return render(request, "reporting/time_in_status.html", context)


def _chosen_period(request: Request) -> tuple[PeriodChoice, Period]:
    choice = next(
        (choice for choice in PERIOD_CHOICES if str(choice.days) == request.GET.get("days")), DEFAULT_PERIOD
    )
    return choice, Period.ending(timezone.localdate(), days=choice.days, zone=timezone.get_current_timezone())
