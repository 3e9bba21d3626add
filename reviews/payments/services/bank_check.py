"""After a restore from a backup, a payer must check unpaid invoices against the bank's statement."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet

from reviews.accounts.models import Role, User
from reviews.audit.models import Event
from reviews.core import audit
from reviews.core.errors import RefusedError, StaleError
from reviews.core.guards import clean_note, require_role
from reviews.core.lock import write_lock
from reviews.invoices.models import Invoice, State
from reviews.notifications.models import Notice

RESTORED, CHECKED, FOUND_PAID = "restore_backup", "check_restore", "find_paid_since_backup"
_SERVER_MOVE = timedelta(hours=1)  # Too short for an invoice to arrive, be approved and be paid.


@dataclass(frozen=True, slots=True)
class Restore:
    event: Event
    is_checked: bool

    @property
    def backed_up_at(self) -> datetime:
        return datetime.fromisoformat(self.event.data["made_at"])

    @property
    def last_run_id(self) -> int:
        """Runs made since the restore have higher ids."""
        return int(self.event.data["last_run_id"])

    @property
    def is_server_move(self) -> bool:
        return self.event.at - self.backed_up_at < _SERVER_MOVE

    def paid_warning(self, invoice: Invoice) -> str:
        """Mail is fetched again after a restore, so an old invoice can arrive that the check never listed."""
        day = invoice.invoice_date
        if invoice.received_at <= self.event.at or (day and day > self.event.at.date()):
            return ""
        return "The invoice predates the restore but was not in the backup, so it may be paid already."


def last_restore() -> Restore | None:
    """Ignores a restore by release 0.1.0, which asked for no check: payments have gone on since."""
    events = list(Event.objects.filter(action__in=[RESTORED, CHECKED]).reverse()[:2])
    event = next((each for each in events if each.action == RESTORED), None)
    return Restore(event, events[0].action == CHECKED) if event and "last_run_id" in event.data else None


def unchecked_restore() -> Restore | None:
    restore = last_restore()
    return restore if restore and not restore.is_checked else None


def blocking_reason() -> str:
    """Why payment runs and ledger exports must wait, or ""."""
    if (restore := unchecked_restore()) is None:
        return ""
    return (
        f"InvoiceFlow was restored from a backup of {restore.backed_up_at:%Y-%m-%d %H:%M} UTC. "
        "A payer must first check unpaid invoices against the bank, under Payments."
    )


def require_checked() -> None:
    if reason := blocking_reason():
        raise RefusedError(reason)


def paid_since_backup(invoices: Collection[Invoice]) -> set[int]:
    """The invoices that a payer found on the bank's statement, unless that payment was reversed since."""
    events = Event.objects.filter(invoice__in=invoices, action__in=[FOUND_PAID, "reverse_payment"])
    latest = dict(events.values_list("invoice", "action"))
    return {pk for pk, action in latest.items() if action == FOUND_PAID}


def unpaid_invoices(restore: Restore) -> QuerySet[Invoice]:
    """The invoices that were open at the backup, and have not been found paid since."""
    found = Event.objects.filter(invoice=OuterRef("pk"), action=FOUND_PAID, number__gt=restore.event.number)
    invoices = Invoice.objects.filter(closed_at=None, received_at__lte=restore.event.at)
    return invoices.exclude(state=State.PAID).exclude(Exists(found)).select_related("supplier")


def confirm_rest_unpaid(*, actor: User, note: str) -> None:
    """Record that the bank has paid none of the rest. Payment runs can then be made again."""
    require_role(actor, Role.PAYER)
    note = clean_note(note, required_to="say which statements you checked, and up to which day")
    with write_lock():
        restore = require_unchecked_restore()
        data = {"restore": restore.event.number, "still_unpaid": unpaid_invoices(restore).count()}
        audit.record(CHECKED, actor=actor, note=note, data=data)
        Notice.objects.filter(event=restore.event, user__in=[actor]).update(seen=True)


def require_unchecked_restore() -> Restore:
    if (restore := unchecked_restore()) is None:
        raise StaleError("No restore is waiting to be checked against the bank.")
    return restore
