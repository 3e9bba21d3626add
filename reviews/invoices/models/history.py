"""Facts from the trail in a shape that can be counted."""

from django.db import models

from reviews.invoices.models.states import State


class Stay(models.Model):
    """A finished spell of one invoice in one state."""

    invoice = models.ForeignKey("Invoice", models.PROTECT, related_name="stays")
    state = models.CharField(max_length=20, choices=State.choices)
    ended_at = models.DateTimeField()
    milliseconds = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["ended_at", "state", "milliseconds"], name="stay_by_end"),
            models.Index(fields=["state", "milliseconds", "ended_at"], name="stay_by_length"),
        ]

    def __str__(self) -> str:
        return f"Invoice #{self.invoice_id} in {self.state}"
