"""The work queue: a row for each invoice that is waiting for a worker or held by one."""

from django.db import models
from django.utils import timezone


class Stage(models.TextChoices):
    READ = "read", "Reading"
    OCR = "ocr", "Reading by OCR"  # Takes the place of READ once the file has proved to be a scan.
    SCREEN = "screen", "Checking"


class Job(models.Model):
    """Kept apart from the invoice, so that a lease is claimed and renewed without the write lock."""

    invoice = models.OneToOneField("Invoice", models.CASCADE, primary_key=True, related_name="job")
    stage = models.CharField(max_length=10, choices=Stage.choices)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)  # While claimed, the lease's end.
    token = models.UUIDField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    last_error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.stage} invoice #{self.pk}"
