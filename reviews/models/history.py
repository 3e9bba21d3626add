"""Facts from the trail in a shape that can be counted."""

from django.db import models

from reviews.models.states import State


class Stay(models.Model):
    """A finished spell of one invoice in one state."""

    invoice = models.ForeignKey("Invoice", models.PROTECT, related_name="stays")
    state = models.CharField(max_length=20, choices=State.choices)
    ended_at = models.DateTimeField()
    milliseconds = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["state", "ended_at", "milliseconds"], name="stay_by_state")]

    def __str__(self) -> str:
        return f"Invoice #{self.invoice_id} in {self.state}"


class Correction(models.Model):
    """A field whose submitted value differs from what the reader proposed."""

    invoice = models.ForeignKey("Invoice", models.PROTECT, related_name="corrections")
    field = models.CharField(max_length=30)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["invoice", "field"], name="correction_once")]

    def __str__(self) -> str:
        return f"{self.field} of invoice #{self.invoice_id}"
