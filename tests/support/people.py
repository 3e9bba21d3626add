"""The sample company and its people."""

from django.contrib.auth.hashers import make_password

from reviews.accounts.models import User
from reviews.companies.models import Company
from tests.support.bills import BUYER

PASSWORD = "correct-horse-9"


def the_company():
    """Spot checks are off, so that a clean invoice always skips review."""
    values = {"name": BUYER.name, "tax_id": BUYER.tax_id, "currency": "EUR", "spot_check_percent": 0}
    return Company.objects.get_or_create(pk=1, defaults=values)[0]


def set_policy(**values):
    """As in `set_policy(small_team=True)`."""
    Company.objects.filter(pk=the_company().pk).update(**values)


def make_user(username, *roles, **values):
    """As in `make_user("sam", "reviewer", "manager")`."""
    values = {"email": f"{username}@example.com", **{f"is_{role}": True for role in roles}, **values}
    return User.objects.create(username=username, password=make_password(PASSWORD), **values)


def the(role):
    """The person who has only this role and is named after it, made on first use."""
    the_company()
    return User.objects.filter(username=role).first() or make_user(str(role), role)
