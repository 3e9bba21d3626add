"""Stops a restored copy from repeating payments and mail that were sent after the backup."""

from datetime import UTC, datetime

from django.apps import apps
from django.urls import reverse
from django.utils import timezone

from reviews.accounts.models import ApiToken, Role, User
from reviews.core import audit
from reviews.core.lock import write_lock
from reviews.core.outbox import notify
from reviews.invoices.models import BEFORE_EXPORT, Invoice, State
from reviews.ledger.models import LedgerExport
from reviews.notifications.models import Delivery
from reviews.operations.formats.backup_archive import BackupHeader
from reviews.operations.services import backup_tables
from reviews.payments.models import PaymentRun
from reviews.payments.services import bank_check

_OFF_VALUES = {"enabled": False, "is_paused": True}
_EPOCH = datetime(2026, 1, 1, tzinfo=UTC)
_MAYBE_SENT = "This was waiting when the backup was made, and may have been sent since."


def prevent_repeats(header: BackupHeader) -> list[str]:
    """Return warnings about what admins and payers must now do."""
    made_at = f"{header.made_at:%Y-%m-%d %H:%M} UTC"
    with write_lock():
        waiting = Delivery.objects.filter(status__in=[Delivery.Status.PENDING, Delivery.Status.SENDING])
        held = waiting.update(status=Delivery.Status.UNKNOWN, last_error=_MAYBE_SENT)
        paused = _switch_off_connections()
        unpaid = Invoice.objects.filter(state__in=(*BEFORE_EXPORT, State.EXPORTED))
        ready, in_runs = (unpaid.filter(state=s).count() for s in (State.PAYMENT_READY, State.EXPORTED))
        payments = (
            f"Any unpaid invoice may have been paid since {made_at}; {ready:,} are ready to pay and "
            f"{in_runs:,} in payment runs. No run can be made until a payer has compared them with the "
            "bank's statement, under Payments."
        )
        warnings = [payments]
        if held:
            warnings.append(f"Messages that may have been sent since, and wait for an admin: {held:,}.")
        if paused:
            warnings.append(
                f"Switched off until an admin switches them on under Settings: {', '.join(paused)}."
            )
        if tokens := _revoke_tokens():
            warnings.append(f"API tokens revoked as a precaution: {tokens:,}. Create new ones.")
        _skip_lost_ids(LedgerExport)
        data = {"made_at": header.made_at, "version": header.version, "head": header.head}
        data["last_run_id"] = _skip_lost_ids(PaymentRun)
        event = audit.record(bank_check.RESTORED, actor=None, note=" ".join(warnings), data=data)
        people = [*User.objects.holding(Role.PAYER), *User.objects.holding(Role.ADMIN)]
        text = " ".join([f"InvoiceFlow was restored from a backup of {made_at}.", *warnings])
        notify(event, people, text=text, path=reverse("bank_check"))
    return warnings


def _skip_lost_ids(model: backup_tables.ModelClass) -> int:
    """Continue the ids from the clock's seconds, and return the last id skipped.

    Seconds pass faster than runs are made, so no id of the original or of an earlier restore is reused.
    """
    last = max(backup_tables.get_last_id(model), int((timezone.now() - _EPOCH).total_seconds()))
    backup_tables.set_last_id(model, last)
    return last


def _revoke_tokens() -> int:
    tokens = list(ApiToken.objects.live().select_related("owner"))
    ApiToken.objects.live().update(revoked_at=timezone.now())
    note = "A backup was restored, and the token may have been revoked since."
    audit.append(
        audit.PendingEvent(
            "revoke_api_token", None, subject=token, note=note, data={"owner": str(token.owner)}
        )
        for token in tokens
    )
    return len(tokens)


def _switch_off_connections() -> list[str]:
    """Disable mailboxes, outgoing mail and every other connection. Return the names of those that were on.

    Repeated work would send its notices again, and a trial restore must not fetch the real mailbox's mail.
    """
    names = []
    for model in apps.get_app_config("reviews").get_models():
        for switch in _OFF_VALUES.keys() & {field.name for field in model._meta.fields}:
            switched_on = model._base_manager.exclude(**{switch: _OFF_VALUES[switch]})
            names += [f"{model._meta.verbose_name} {row}" for row in switched_on]
            switched_on.update(**{switch: _OFF_VALUES[switch]})
    return names
