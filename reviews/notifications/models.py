"""In-app notices, webhooks, and the outbox of emails and webhook deliveries."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from reviews.core.canonical import digest
from reviews.invoices.models import State
from reviews.models.fields import SecretField, secret_or_none


class Notice(models.Model):
    user = models.ForeignKey("User", models.CASCADE, related_name="notices")
    event = models.ForeignKey("Event", models.PROTECT, related_name="+")
    text = models.TextField()
    path = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
    seen = models.BooleanField(default=False)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["user"], condition=models.Q(seen=False), name="notice_unseen")]
        constraints = [models.UniqueConstraint(fields=["event", "user"], name="notice_once")]

    def __str__(self) -> str:
        return self.text


class Delivery(models.Model):
    class Channel(models.TextChoices):
        MAIL = "mail"
        WEBHOOK = "webhook"

    class Status(models.TextChoices):
        PENDING = "pending", "Waiting"
        SENDING = "sending", "Being sent"
        SENT = "sent", "Sent"
        FAILED = "failed", "Not sent"
        UNKNOWN = "unknown", "May have been sent"

    NEEDS_RESEND = (Status.FAILED, Status.UNKNOWN)

    event = models.ForeignKey("Event", models.PROTECT, related_name="deliveries")
    channel = models.CharField(max_length=10, choices=Channel.choices)
    recipient = models.CharField(max_length=254)  # An email address, or a webhook's id.
    webhook = models.ForeignKey("Webhook", models.CASCADE, null=True, related_name="deliveries")
    subject = models.CharField(max_length=200)
    body = models.TextField()
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)  # While sending: when the attempt times out.
    last_error = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(fields=["status", "channel", "due_at"], name="delivery_due"),
            models.Index(fields=["webhook", "status", "id"], name="delivery_by_webhook"),
        ]
        constraints = [models.UniqueConstraint(fields=["event", "channel", "recipient"], name="deliver_once")]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"

    @property
    def key(self) -> str:
        """The same on every attempt, so that a receiver can recognise a repeat."""
        return digest(self.event.hash + self.recipient)[:32]


class Webhook(models.Model):
    name = models.CharField(max_length=100, unique=True)
    url = SecretField()  # The path often holds a token.
    host = models.TextField()  # The only part of the URL that auditors and the audit trail see.
    states = models.JSONField(default=list)
    deduplicates = models.BooleanField(default=False)
    is_paused = models.BooleanField(default=False)

    secret = SecretField()
    old_secret = SecretField(blank=True)
    old_secret_until = models.DateTimeField(default=timezone.now)

    failures = models.PositiveIntegerField(default=0)  # Consecutive. Each lengthens the backoff.
    ready_at = models.DateTimeField(default=timezone.now)  # The webhook ready for longest is served next.

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("webhook", args=[self.pk])

    @property
    def state_labels(self) -> list[str]:
        return [State(state).label for state in self.states]

    @property
    def signs_with_old_secret(self) -> bool:
        return bool(secret_or_none(self, "old_secret")) and timezone.now() < self.old_secret_until

    @property
    def signing_secrets(self) -> list[str]:
        return [self.secret, self.old_secret] if self.signs_with_old_secret else [self.secret]
