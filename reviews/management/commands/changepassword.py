"""`invoiceflow changepassword`: replaces Django's command, to record an audit event."""

from typing import Any

from django.core.management.base import CommandParser

from reviews.accounts.services import lockouts, users
from reviews.management import base


class Command(base.Command):
    help = "Set a user's password, and unlock the user."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, **options: Any) -> None:
        user = base.get_user(options["username"])
        users.require_password_account(user)
        users.change_password(user_id=user.pk, password=base.read_new_password(user), actor=None)
        lockouts.unlock_user(user_id=user.pk, actor=None)
        self.stdout.write(f"The password of {user.username} has been changed.")
