"""A manager who is away lends their own steps to another manager, between two dates."""

from datetime import date

from django.urls import reverse
from django.utils.dateformat import format as format_date

from reviews.accounts.models import Role, User
from reviews.approvals.models import Delegation
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.outbox import notify

MAX_DAYS = 366


def add_delegation(
    *, manager: User, delegate: User, first_day: date, last_day: date, actor: User
) -> Delegation:
    """By the manager, or by an admin for one who left without doing so."""
    require_role(actor, Role.MANAGER if actor == manager else Role.ADMIN)
    with write_lock():
        row = Delegation(manager=manager, delegate=delegate, first_day=first_day, last_day=last_day)
        if problem := _refusal_reason(row):
            raise RefusedError(problem)
        row.save()
        event = audit.record("delegate", actor=actor, subject=row, data={"message": _describe(row)})
        notify(event, [manager, delegate], text=_describe(row), path=reverse("delegations"))
    return row


def end_delegation(*, delegation_id: int, actor: User) -> None:
    with write_lock():
        row = Delegation.objects.filter(pk=delegation_id).first()
        if row is None:
            raise RefusedError("That delegation has been ended already.")
        require_role(actor, Role.MANAGER if actor == row.manager else Role.ADMIN)
        text = f"{row.delegate} no longer stands in for {row.manager}."
        event = audit.record("end_delegation", actor=actor, subject=row, data={"message": text})
        notify(event, [row.manager, row.delegate], text=text, path=reverse("delegations"))
        row.delete()


def _refusal_reason(row: Delegation) -> str:
    if User.objects.holding(Role.MANAGER).filter(pk__in=[row.manager_id, row.delegate_id]).count() != 2:
        return "Choose two different people, who are both managers."
    if row.last_day < max(row.first_day, Company.load().today()):
        return "The last day cannot be in the past, or before the first."
    if (row.last_day - row.first_day).days >= MAX_DAYS:
        return "A delegation can last a year at most."
    meanwhile = Delegation.objects.filter(first_day__lte=row.last_day, last_day__gte=row.first_day)
    if other := meanwhile.filter(manager=row.manager).first():
        return f"{_describe(other)} End that first, or choose other days."
    if meanwhile.filter(manager=row.delegate).exists():
        return f"{row.delegate} is away on some of those days too, and cannot pass your steps on."
    return ""


def _describe(row: Delegation) -> str:
    first, last = (format_date(day, "j M Y") for day in (row.first_day, row.last_day))
    return f"{row.delegate} stands in for {row.manager} from {first} to {last}."
