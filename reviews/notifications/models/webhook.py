"""Other systems that are told when an invoice changes state."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from reviews.invoices.models import State
from reviews.models.fields import SecretField, secret_or_none


class Webhook(models.Model):
    name = models.CharField(max_length=100, unique=True)
    url = SecretField()  # Its path is often a password in itself.
    host = models.TextField()  # As much of the address as auditors and the trail see.
    states = models.JSONField(default=list)
    deduplicates = models.BooleanField(default=False)
    is_paused = models.BooleanField(default=False)

    secret = SecretField()
    old_secret = SecretField(blank=True)
    old_secret_until = models.DateTimeField(default=timezone.now)

    failures = models.PositiveIntegerField(default=0)  # In a row. Each lengthens its rest.
    ready_at = models.DateTimeField(default=timezone.now)  # The one that has been ready longest goes next.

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
    def signs_twice(self) -> bool:
        return bool(secret_or_none(self, "old_secret")) and timezone.now() < self.old_secret_until

    @property
    def signing_secrets(self) -> list[str]:
        return [self.secret, self.old_secret] if self.signs_twice else [self.secret]
