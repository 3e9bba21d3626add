"""`invoiceflow unlock`: lift lock-outs, for when no admin can sign in."""

from typing import Any

from django.core.management.base import CommandParser

from reviews.accounts.services import lockouts, mfa
from reviews.management import base


class Command(base.Command):
    help = "Unlock a user and every blocked network address."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--remove-second-factor", action="store_true", help="for a lost phone")

    def handle(self, *args: Any, **options: Any) -> None:
        user = base.get_user(options["username"])
        if options["remove_second_factor"]:
            mfa.remove_second_factor(user_id=user.pk, actor=None)
            self.stdout.write(f"The second factor of {user.username} was removed.")
        was_locked = lockouts.unlock_user(user_id=user.pk, actor=None)
        self.stdout.write(f"{user.username} {'is unlocked' if was_locked else 'was not locked out'}.")
        if count := lockouts.unlock_addresses(actor=None):
            self.stdout.write(f"Addresses unlocked: {count}.")
        if not user.is_active:
            self.stdout.write("The account is not active. `invoiceflow createsuperuser` adds a new admin.")
