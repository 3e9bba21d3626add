"""Add and edit the accounts that payment runs are paid from."""

from collections.abc import Mapping
from dataclasses import asdict

from django.core.exceptions import ValidationError

from reviews.accounts.models import Role, User
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.payments.formats.registry import BANK_FORMATS
from reviews.payments.models import PayingAccount


def save_account(
    *, values: Mapping[str, object], actor: User, account_id: int | None = None
) -> PayingAccount:
    """`values` holds the account's own fields and its format's settings. Earlier runs keep their files."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        account = PayingAccount.objects.get(pk=account_id) if account_id else PayingAccount()
        if PayingAccount.objects.exclude(pk=account.pk).filter(name=values.get("name")).exists():
            raise RefusedError("Another paying account has that name.")
        bank_format = BANK_FORMATS[str(values.get("format", account.format))]
        declared = bank_format.declared_settings()
        columns = {name: value for name, value in values.items() if name not in declared}
        if bank_format.currency:
            columns["currency"] = bank_format.currency
        event = audit.set_values(account, columns, actor=actor)
        settings = account.settings = asdict(account.bank_format)
        for name in declared.keys() & values.keys():  # The audit trail shows each setting like a field.
            old, settings[name] = settings[name] if account_id else None, values[name]
            if old != values[name] and (account_id or values[name] != ""):
                event.changes[name] = (old, values[name])
        try:
            account.full_clean()
        except ValidationError as error:
            raise RefusedError(" ".join(error.messages)) from error
        account.save()
        if event.changes:
            audit.append([event])
    return account
