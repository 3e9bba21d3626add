"""The tokens that let programs act for people, and the uploads that they have made under a key."""

from typing import Self

from django.db import models
from django.utils import timezone

from reviews.accounts.models.user import STAFF, Role, User

MAX_NAME_LENGTH = 60


class Scope(models.TextChoices):
    READ_INVOICES = "invoices:read", "Read invoices and their files"
    UPLOAD = "invoices:upload", "Upload documents"
    REVIEW = "invoices:review", "Correct, submit and reject invoices in review"
    APPROVE = "invoices:approve", "Approve, reject and send back"
    MANAGE = "invoices:manage", "Comment, hold, cancel, withdraw approvals and handle failures"
    READ_SUPPLIERS = "suppliers:read", "Read suppliers and their bank accounts"
    WRITE_SUPPLIERS = "suppliers:write", "Keep suppliers, and propose and retire their bank accounts"
    VERIFY = "suppliers:verify", "Verify bank accounts"
    READ_ORDERS = "orders:read", "Read purchase orders"
    WRITE_ORDERS = "orders:write", "Keep purchase orders"
    READ_PAYMENTS = "payments:read", "Read payment runs and their files"
    WRITE_PAYMENTS = "payments:write", "Make payment runs, and record what became of payments"
    VOID = "payments:void", "Confirm or decline the voiding of a payment run"
    READ_EVENTS = "events:read", "Follow the event feed"

    @property
    def roles(self) -> tuple[Role, ...]:
        """Those that can do something with it."""
        return _ROLES.get(self, tuple(Role))


_ROLES: dict[Scope, tuple[Role, ...]] = {
    Scope.UPLOAD: STAFF,
    Scope.REVIEW: (Role.REVIEWER,),
    Scope.APPROVE: (Role.MANAGER,),
    Scope.MANAGE: STAFF,
    Scope.WRITE_SUPPLIERS: STAFF,
    Scope.VERIFY: STAFF,
    Scope.WRITE_ORDERS: (Role.REVIEWER, Role.ADMIN),
    Scope.READ_PAYMENTS: (Role.MANAGER, Role.PAYER, Role.AUDITOR),
    Scope.WRITE_PAYMENTS: (Role.PAYER,),
    Scope.VOID: (Role.MANAGER, Role.PAYER),
}


class ApiTokenQuerySet(models.QuerySet["ApiToken"]):
    def live(self) -> Self:
        return self.filter(revoked_at=None, expires_at__gt=timezone.now())


class ApiToken(models.Model):
    owner = models.ForeignKey(User, models.PROTECT, related_name="api_tokens")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    digest = models.CharField(max_length=64, unique=True)  # Of the secret, which is never stored.
    last_characters = models.CharField(max_length=4)
    scopes = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    last_used_at = models.DateTimeField(null=True)
    rate_minute = models.PositiveBigIntegerField(default=0)  # Since 1970.
    rate_drawn = models.PositiveIntegerField(default=0)  # Requests handed to web processes in that minute.

    objects = ApiTokenQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()
