"""Pages for delegations and for the choice of a daily digest."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from reviews.accounts.models import Role
from reviews.approvals.forms import DelegationForm
from reviews.approvals.models import Delegation
from reviews.approvals.services import delegations, digests
from reviews.intake.models import OutgoingServer
from reviews.ui.access import Request, allow
from reviews.ui.dialogs import Dialog, flash_result, handle_form, post_data
from reviews.ui.paging import paginate


@allow(Role.MANAGER, Role.ADMIN, Role.AUDITOR)
@require_safe
def delegation_list(request: Request) -> HttpResponse:
    today = request.company.today()
    current = Delegation.objects.filter(last_day__gte=today).select_related("manager", "delegate")
    context = {
        "page": paginate(request, current),
        "today": today,
        "digest_hour": digests.SEND_HOUR,
        "gets_mail": bool(request.user.email) and OutgoingServer.load().is_usable,
    }
    return render(request, "approvals/delegations.html", context)


@allow(Role.MANAGER, Role.ADMIN)
def add_delegation(request: Request) -> HttpResponse:
    intro = (
        "On these days the delegate can decide on the absent manager's invoices, but cannot delegate them."
    )
    dialog = Dialog("Name a delegate", "Save", "The delegation is saved.", intro)
    form = DelegationForm(post_data(request), request.user, initial={"first_day": request.company.today()})
    add = partial(delegations.add_delegation, actor=request.user)
    return handle_form(request, dialog, form, add, back="delegations")


@allow(Role.MANAGER, Role.ADMIN)
@require_POST
def end_delegation(request: Request, pk: int) -> HttpResponse:
    with flash_result(request, "The delegation is ended."):
        delegations.end_delegation(delegation_id=pk, actor=request.user)
    return redirect("delegations")


@allow(Role.MANAGER)
@require_POST
def choose_digest(request: Request) -> HttpResponse:
    with flash_result(request, "Your choice is saved."):
        digests.set_subscribed(is_subscribed=request.POST.get("mail") == "daily", actor=request.user)
    return redirect("delegations")
