"""Fill an empty data folder with the sample company, and detect a folder that holds it."""

from collections.abc import Callable

from reviews.accounts.models import User
from reviews.accounts.services import users
from reviews.audit.models import Event
from reviews.core.errors import RefusedError
from reviews.core.lock import write_lock
from reviews.demo import clock, schedule
from reviews.demo.parties import BUYER, USERS
from reviews.demo.team import FinanceTeam
from reviews.invoices.services.enqueue import without_waking_workers
from reviews.processing.services import deadlines, pipeline

STEPS = len(schedule.SCHEDULE) + 1


def is_present() -> bool:
    """Looks in the audit trail, because the company can be renamed."""
    first_event = Event.objects.filter(action__in=["add_company", "change_company"]).first()
    return first_event is not None and BUYER.name in first_event.changes.get("name", ())


def create(*, password: str, progress: Callable[[], object] = lambda: None) -> None:
    """One transaction, so that an interruption leaves nothing. No user exists yet to wait for the lock."""
    with without_waking_workers(), write_lock():
        if Event.objects.exists() or User.objects.exists():
            raise RefusedError(
                "This data folder is in use. Set INVOICEFLOW_HOME to an empty one for the demo."
            )
        team = FinanceTeam()
        clock.run_scenarios(schedule.scheduled_scenarios(team, password), finished=progress)
        deadlines.enforce()
        _leave_unprocessed_invoices(team)


def logins() -> list[User]:
    active = User.objects.filter(is_active=True).in_bulk(USERS, field_name="username")
    return [active[username] for username in USERS if username in active]


def change_password(password: str) -> None:
    for user in logins():
        if not user.check_password(password):
            users.change_password(user_id=user.pk, password=password, actor=user)


def _leave_unprocessed_invoices(team: FinanceTeam) -> None:
    read = team.receive(team.new_document("packaging"), process=False)
    pipeline.read_without_screening(invoice_id=read.invoice_id)
    team.receive(team.new_document("lights"), process=False)
