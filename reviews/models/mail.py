"""Each mail that came in, and what became of each of its parts."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from reviews.models.states import Source


class Mail(models.Model):
    document = models.OneToOneField("Document", models.PROTECT, related_name="+")
    source = models.CharField(max_length=10, choices=Source.choices)
    mailbox = models.ForeignKey("Mailbox", models.PROTECT, null=True, related_name="mails")
    sender = models.CharField(max_length=320, blank=True)
    subject = models.CharField(max_length=500, blank=True)
    received_at = models.DateTimeField(default=timezone.now)
    problem = models.TextField(blank=True)  # Why it gave no invoice.

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.subject or "(no subject)"

    def get_absolute_url(self) -> str:
        return reverse("mail", args=[self.pk])


class MailPart(models.Model):
    class Outcome(models.TextChoices):
        INVOICE = "invoice", "Taken as an invoice"
        IGNORED = "ignored", "Ignored"

    mail = models.ForeignKey(Mail, models.PROTECT, related_name="parts")
    document = models.ForeignKey("Document", models.PROTECT, related_name="+")
    file_name = models.CharField(max_length=255)
    outcome = models.CharField(max_length=12, choices=Outcome.choices)
    reason = models.TextField(blank=True)
    invoice = models.ForeignKey("Invoice", models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.file_name
