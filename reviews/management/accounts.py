"""Looks up the user that a command names, and prompts for passwords."""

import sys
from getpass import getpass

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from reviews.accounts.models import User


def get_user(username: str) -> User:
    user = User.objects.filter(username__iexact=username).first()
    if user is None:
        raise CommandError(f"There is no user named {username!r}.")
    return user


def get_active_user(username: str) -> User:
    if not (user := get_user(username)).is_active:
        raise CommandError(f"The account of {user.username} is not active.")
    return user


def read_new_password(user: User, given: str = "") -> str:
    """Validate the given password, or else one from the terminal or the first line of standard input."""
    password = given or _prompt_for_password()
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise CommandError(" ".join(error.messages)) from None
    return password


def _prompt_for_password() -> str:
    if not sys.stdin.isatty():
        password = sys.stdin.readline().rstrip("\r\n")
    elif (password := getpass("New password: ")) != getpass("New password again: "):
        raise CommandError("The two passwords differ.")
    if not password:
        raise CommandError("No password was given.")
    return password
