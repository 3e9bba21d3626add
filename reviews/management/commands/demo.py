"""`invoiceflow demo`: fill an empty data folder with the sample company."""

from typing import Any

from django.core.management.base import CommandError, CommandParser

from reviews.companies.models import Company
from reviews.demo import company
from reviews.management import base

DEFAULT_PASSWORD = "demo"


class Command(base.Command):
    help = "Fill an empty data folder with a sample company, and print its logins."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--password", help=f"for every sample user; by default {DEFAULT_PASSWORD}")

    def handle(self, *args: Any, **options: Any) -> None:
        chosen = options["password"]
        if chosen == "":
            raise CommandError("The password cannot be empty.")
        password = chosen or DEFAULT_PASSWORD
        if not company.is_present():
            with base.progress_bar(company.STEPS, "scenario") as progress:
                company.create(password=password, progress=progress.update)
        elif chosen:
            company.change_password(chosen)
        self._print_logins(password)

    def _print_logins(self, password: str) -> None:
        users = company.logins()
        self.stdout.write(f"Sign in to {Company.load()} as:")
        for user in users:
            self.stdout.write(f"  {user.username:<10} {user}")
        if users and users[0].check_password(password):
            self.stdout.write(f"Password: {password}")
        else:
            self.stdout.write("The password is the one chosen earlier. Set another with --password.")
