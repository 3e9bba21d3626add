"""What reviewers have taught the reader about each supplier."""

import msgspec
from django.db import models
from django.utils import timezone

from extraction.hints import Lesson


class SupplierLesson(models.Model):
    supplier = models.ForeignKey("Supplier", models.CASCADE, related_name="lessons")
    invoice = models.OneToOneField("Invoice", models.CASCADE, related_name="+")
    lesson_json = models.TextField()
    learned_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-learned_at", "-pk"]

    def __str__(self) -> str:
        return f"Lesson from invoice #{self.invoice_id}"

    @property
    def lesson(self) -> Lesson:
        return msgspec.json.decode(self.lesson_json, type=Lesson)


class Fingerprint(models.Model):
    """A mark of the sender, which finds its lessons even when its name is misread."""

    lesson = models.ForeignKey(SupplierLesson, models.CASCADE, related_name="fingerprints")
    mark = models.CharField(max_length=200, db_index=True)

    def __str__(self) -> str:
        return self.mark
