"""People and their roles."""

from typing import Any, ClassVar

from django.contrib.auth.models import AbstractUser
from django.contrib.auth.models import UserManager as DjangoUserManager
from django.db import models


class Role(models.TextChoices):
    REVIEWER = "reviewer"
    MANAGER = "manager"
    PAYER = "payer"
    ADMIN = "admin"
    AUDITOR = "auditor"


class UserManager(DjangoUserManager["User"]):
    def holding(self, role: Role) -> models.QuerySet["User"]:
        return self.filter(is_active=True, **{f"is_{role}": True})

    def create_superuser(self, *args: Any, **kwargs: Any) -> "User":
        """Being a superuser grants nothing here, so `createsuperuser` makes an admin."""
        return super().create_superuser(*args, **{"is_admin": True, **kwargs})


class User(AbstractUser):
    is_reviewer = models.BooleanField(
        "reviewer", default=False, help_text="Corrects and confirms uncertain invoices, and keeps suppliers."
    )
    is_manager = models.BooleanField("manager", default=False, help_text="Approves, rejects or sends back.")
    is_payer = models.BooleanField(
        "payer", default=False, help_text="Makes payment runs, and marks them paid or returned."
    )
    is_admin = models.BooleanField(
        "admin", default=False, help_text="Handles failures, and manages people, mailboxes and settings."
    )
    is_auditor = models.BooleanField("auditor", default=False, help_text="Reads everything, changes nothing.")

    daily_digest = models.BooleanField(
        default=False, help_text="One mail each morning, in place of a mail for each invoice that waits."
    )
    digest_day = models.DateField(null=True, editable=False)  # The last day that has been dealt with.

    objects: ClassVar[UserManager] = UserManager()

    class Meta:
        ordering = ["username"]

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, f"is_{role}")]

    def holds(self, *roles: Role) -> bool:
        """Whether the person is active and has at least one of the roles."""
        return self.is_active and any(role in self.roles for role in roles)
