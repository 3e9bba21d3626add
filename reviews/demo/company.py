"""Filling an empty data folder with the sample company, and knowing one that holds it."""

from collections.abc import Callable

from reviews.accounts.models import User
from reviews.accounts.services import users as people
from reviews.audit.models import Event
from reviews.core.errors import RefusedError
from reviews.core.lock import write_lock
from reviews.demo import clock, script
from reviews.demo.parties import BUYER, PEOPLE
from reviews.demo.team import Office
from reviews.invoices.services.enqueue import without_waking_workers
from reviews.processing.services import deadlines, pipeline

STEPS = len(script.SCRIPT) + 1


def is_present() -> bool:
    """The trail is asked, because the company can be renamed."""
    founding = Event.objects.filter(action__in=["add_company", "change_company"]).first()
    return founding is not None and BUYER.name in founding.changes.get("name", ())


def create(*, password: str, progress: Callable[[], object] = lambda: None) -> None:
    """One transaction, so that an interruption leaves nothing. No user exists yet to wait for the lock."""
    with without_waking_workers(), write_lock():
        if Event.objects.exists() or User.objects.exists():
            raise RefusedError(
                "This data folder is in use. Set INVOICEFLOW_HOME to an empty one for the demo."
            )
        office = Office()
        clock.play(script.stories(office, password), finished=progress)
        deadlines.enforce()
        _leave_work_for_a_worker(office)


def logins() -> list[User]:
    users = User.objects.filter(is_active=True).in_bulk(PEOPLE, field_name="username")
    return [users[username] for username in PEOPLE if username in users]


def change_password(password: str) -> None:
    for user in logins():
        if not user.check_password(password):
            people.change_password(user_id=user.pk, password=password, actor=user)


def _leave_work_for_a_worker(office: Office) -> None:
    read = office.mail(office.bill("packaging"), process=False)
    pipeline.read_without_screening(invoice_id=read.invoice_id)
    office.mail(office.bill("lights"), process=False)
