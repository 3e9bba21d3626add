"""`invoiceflow createsuperuser`: replaces Django's command, to record an audit event."""

import os
import sys
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError, CommandParser

from reviews.accounts.models import User
from reviews.accounts.services import users
from reviews.management import base


class Command(base.Command):
    help = (
        "Add an admin. The password is asked for, or read from DJANGO_SUPERUSER_PASSWORD or standard input."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--username", default=os.environ.get("DJANGO_SUPERUSER_USERNAME", ""))
        parser.add_argument("--email", default=os.environ.get("DJANGO_SUPERUSER_EMAIL", ""))
        parser.add_argument("--noinput", "--no-input", action="store_true", help="ask for nothing")

    def handle(self, *args: Any, **options: Any) -> None:
        may_ask = sys.stdin.isatty() and not options["noinput"]
        username = options["username"] or (input("User name: ") if may_ask else "")
        given = os.environ.get("DJANGO_SUPERUSER_PASSWORD", "")
        if not username:
            raise CommandError("Give a user name with --username.")
        if options["noinput"] and not given:
            raise CommandError("With --noinput, set DJANGO_SUPERUSER_PASSWORD.")
        user = User(username=User.normalize_username(username), email=options["email"])
        try:
            user.clean_fields(exclude=["password"])
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        values = {"username": user.username, "email": user.email, "is_admin": True}
        users.save_user(values=values, password=base.read_new_password(user, given), actor=None)
        self.stdout.write(f"{user.username} is an admin.")
