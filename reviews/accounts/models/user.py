"""People and their roles."""

from typing import ClassVar

from django.contrib.auth.models import AbstractUser
from django.db import models

from reviews.models.user import UserManager


class Role(models.TextChoices):
    REVIEWER = "reviewer"
    MANAGER = "manager"
    PAYER = "payer"
    ADMIN = "admin"
    AUDITOR = "auditor"


STAFF = (Role.REVIEWER, Role.MANAGER, Role.PAYER, Role.ADMIN)  # Everyone who may change anything.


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

    # Who the person is to the identity provider. Both are empty for someone who has a password.
    sso_issuer = models.CharField(max_length=500, blank=True, editable=False)
    sso_subject = models.CharField(max_length=255, blank=True, editable=False)
    session_epoch = models.PositiveIntegerField(default=0, editable=False)

    objects: ClassVar[UserManager] = UserManager()

    class Meta:
        ordering = ["username"]
        constraints = [
            models.UniqueConstraint(
                fields=["sso_issuer", "sso_subject"],
                condition=~models.Q(sso_subject=""),
                name="identity_once",
            )
        ]

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, f"is_{role}")]

    @property
    def uses_sso(self) -> bool:
        return bool(self.sso_subject)

    @property
    def has_second_factor(self) -> bool:
        return hasattr(self, "second_factor")

    def holds(self, *roles: Role) -> bool:
        """Whether the person is active and has at least one of the roles."""
        return self.is_active and any(role in self.roles for role in roles)

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}:{self.session_epoch}"

    def end_sessions(self) -> None:
        self.session_epoch += 1
        self.save(update_fields=["session_epoch"])
