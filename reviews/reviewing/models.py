"""Which reviewer has which invoice open. This steers other reviewers away, but locks nothing."""

from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

_PRESENCE_TIMEOUT = timedelta(minutes=2)


class SeatQuerySet(models.QuerySet["Seat"]):
    def active(self) -> Self:
        return self.filter(seen_at__gt=timezone.now() - _PRESENCE_TIMEOUT)


class Seat(models.Model):
    user = models.OneToOneField("User", models.CASCADE, primary_key=True, related_name="+")
    invoice = models.ForeignKey("Invoice", models.CASCADE, related_name="seats")
    seen_at = models.DateTimeField()

    objects = SeatQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.user} has invoice #{self.invoice_id} open"
