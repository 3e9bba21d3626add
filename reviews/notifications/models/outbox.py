"""Telling people: notices in the app, and the outbox for what leaves the machine."""

from django.db import models
from django.utils import timezone

from reviews.core.canonical import digest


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

    STOPPED = (Status.FAILED, Status.UNKNOWN)

    event = models.ForeignKey("Event", models.PROTECT, related_name="deliveries")
    channel = models.CharField(max_length=10, choices=Channel.choices)
    recipient = models.CharField(max_length=254)  # An address, or a webhook's id.
    webhook = models.ForeignKey("Webhook", models.CASCADE, null=True, related_name="deliveries")
    subject = models.CharField(max_length=200)
    body = models.TextField()
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)  # While sending, when to give up on the sender.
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
        """The same on every attempt, so that a receiver can tell a repeat."""
        return digest(self.event.hash + self.recipient)[:32]
