"""After a restore, a payer compares what was unpaid at the backup with the bank's statement."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet

from reviews.accounts.models import Role, User
from reviews.audit.models import Event
from reviews.core import audit
from reviews.core.errors import RefusedError, StaleError
from reviews.core.guards import clean_note, require_role
from reviews.core.lock import write_lock
from reviews.invoices.models import Invoice, State
from reviews.notifications.models import Notice
from reviews.payments.models import Payment
from reviews.payments.services import payments, plans, restores

_FOUND = "The bank paid it after the backup was made."


def unpaid_invoices(restore: restores.Restore) -> QuerySet[Invoice]:
    """Whatever was open at the backup, and has not been found paid since."""
    found = Event.objects.filter(
        invoice=OuterRef("pk"), action=restores.FOUND_PAID, number__gt=restore.event.number
    )
    invoices = Invoice.objects.filter(closed_at=None, received_at__lte=restore.event.at)
    return invoices.exclude(state=State.PAID).exclude(Exists(found)).select_related("supplier")


def mark_paid_since_backup(*, invoice_ids: Collection[int], actor: User) -> None:
    """One that cannot be marked as paid yet, being held or not approved, is kept out of every run."""
    require_role(actor, Role.PAYER)
    if not 0 < len(invoice_ids) <= plans.MAX_RUN:
        raise RefusedError(f"Choose between 1 and {plans.MAX_RUN:,} invoices.")
    with write_lock():
        invoices = list(
            unpaid_invoices(require_unchecked_restore()).filter(pk__in=invoice_ids).select_related("round")
        )
        if len(invoices) != len(set(invoice_ids)):
            raise StaleError("Some of those are no longer on the list, so nothing was marked.")
        audit.append(audit.PendingEvent(restores.FOUND_PAID, actor, invoice) for invoice in invoices)
        in_runs = Payment.objects.with_the_bank().filter(invoice__in=invoices)
        transfers = set(in_runs.values_list("run", "line"))
        sent = Payment.objects.filter(run__in=in_runs.values("run")).values_list("pk", "run", "line")
        ids = [pk for pk, run, line in sent if (run, line) in transfers]
        ready = [each for each in invoices if each.state == State.PAYMENT_READY and not each.hold_until]
        payments._pay_without_file(ready, Payment.Method.ELSEWHERE, actor=actor, note=_FOUND)
        payments.mark_exported_paid(Payment.objects.filter(pk__in=ids), actor, _FOUND)


def finish_check(*, actor: User, note: str) -> None:
    """Record that the bank has paid none of the rest. Payment runs can then be made again."""
    require_role(actor, Role.PAYER)
    note = clean_note(note, required_to="say which statements you checked, and up to which day")
    with write_lock():
        restore = require_unchecked_restore()
        data = {"restore": restore.event.number, "still_unpaid": unpaid_invoices(restore).count()}
        audit.record(restores.CHECKED, actor=actor, note=note, data=data)
        Notice.objects.filter(event=restore.event, user__in=[actor]).update(seen=True)


def require_unchecked_restore() -> restores.Restore:
    if (restore := restores.unchecked_restore()) is None:
        raise StaleError("No restore is waiting to be checked against the bank.")
    return restore
