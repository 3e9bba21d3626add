"""Telling people: notices in the app, and the outbox for what leaves the machine."""

from django.db import models
from django.utils import timezone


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

    class Status(models.TextChoices):
        PENDING = "pending", "Waiting"
        SENDING = "sending", "Being sent"
        SENT = "sent", "Sent"
        FAILED = "failed", "Not sent"
        UNKNOWN = "unknown", "May have been sent"

    event = models.ForeignKey("Event", models.PROTECT, related_name="deliveries")
    channel = models.CharField(max_length=10, choices=Channel.choices)
    recipient = models.CharField(max_length=254)
    subject = models.CharField(max_length=200)
    body = models.TextField()
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)  # While sending, when to give up on the sender.
    last_error = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["status", "due_at"], name="delivery_due")]
        constraints = [models.UniqueConstraint(fields=["event", "channel", "recipient"], name="deliver_once")]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"
