"""What reviewers have taught the reader about each supplier."""

import msgspec
from django.db import models
from django.utils import timezone

from extraction.hints import Lesson
from reviews.checks.rules.wording import Meaning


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


class KnownWording(models.Model):
    """A sentence, a standing amount or a bank account that a person has seen on a supplier's invoice."""

    supplier = models.ForeignKey("Supplier", models.CASCADE, db_index=False, related_name="wordings")
    key = models.CharField(max_length=16)
    text = models.TextField()
    is_sentence = models.BooleanField(default=True)
    places = models.JSONField(default=list)
    meaning = models.CharField(max_length=12, default=Meaning.NOTHING.value)
    is_inferred = models.BooleanField(default=False)
    invoice = models.ForeignKey("Invoice", models.PROTECT, related_name="+")  # Which vouches for it.

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["supplier", "key"], name="wording_once")]

    def __str__(self) -> str:
        return self.text

    @property
    def meaning_label(self) -> str:
        return Meaning(self.meaning).label
