"""Who has an invoice open for review. It steers others away, but locks nothing."""

from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

SEAT_TIME = timedelta(minutes=2)


class SeatQuerySet(models.QuerySet["Seat"]):
    def occupied(self) -> Self:
        return self.filter(seen_at__gt=timezone.now() - SEAT_TIME)


class Seat(models.Model):
    user = models.OneToOneField("User", models.CASCADE, primary_key=True, related_name="+")
    invoice = models.ForeignKey("Invoice", models.CASCADE, related_name="seats")
    seen_at = models.DateTimeField()

    objects = SeatQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.user} at invoice #{self.invoice_id}"
