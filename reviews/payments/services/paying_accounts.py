"""Keeping the accounts that payment runs are paid from."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError

from reviews.accounts.models import Role, User
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.payments.formats.bank_files import FORMATS
from reviews.payments.models import PayingAccount


def save_account(
    *, values: Mapping[str, object], actor: User, account_id: int | None = None
) -> PayingAccount:
    """A run that has been made keeps its file, whatever becomes of the account."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        account = PayingAccount.objects.get(pk=account_id) if account_id else PayingAccount()
        if PayingAccount.objects.exclude(pk=account.pk).filter(name=values.get("name")).exists():
            raise RefusedError("Another paying account has that name.")
        bank_format = FORMATS[str(values.get("format", account.format))]
        only = {"currency": bank_format.currency} if bank_format.currency else {}
        audit.save_and_record(account, {**values, **only}, actor=actor)
        try:
            account.full_clean()
        except ValidationError as error:
            raise RefusedError(" ".join(error.messages)) from error
    return account
