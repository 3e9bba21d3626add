"""Received mails, archives and PDF portfolios, and the outcome of each file in them."""

from email.utils import parseaddr
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from reviews.intake.mail.triage import PartOutcome
from reviews.invoices.models import Source

OUTCOMES = {
    PartOutcome.INVOICE.value: "Taken as an invoice",
    PartOutcome.OPENED.value: "Opened",
    PartOutcome.KEPT.value: "Kept with the mail",
    PartOutcome.IGNORED.value: "Ignored",
    PartOutcome.UNOPENED.value: "Not opened",
}


class MailQuerySet(models.QuerySet["Mail"]):
    def tasks(self) -> Self:
        return self.filter(is_task=True)

    def for_lists(self) -> Self:
        return self.defer("text")


class Mail(models.Model):
    document = models.ForeignKey("Document", models.PROTECT, related_name="+")
    fingerprint = models.CharField(max_length=64, db_index=True, default="")
    source = models.CharField(max_length=10, choices=Source.choices)
    mailbox = models.ForeignKey("Mailbox", models.PROTECT, null=True, related_name="mails")
    place = models.CharField(max_length=70, blank=True)  # Where it was last fetched: mailbox/UIDVALIDITY/UID.
    received_at = models.DateTimeField(default=timezone.now)

    sender = models.CharField(max_length=320, blank=True)
    subject = models.CharField(max_length=500, blank=True)  # For an archive, its file name.
    message_id = models.CharField(max_length=250, blank=True)
    text = models.TextField(blank=True)

    checked_by = models.CharField(max_length=253, blank=True)  # The server that gave these three results.
    spf = models.CharField(max_length=12, blank=True)
    dkim = models.CharField(max_length=12, blank=True)
    dmarc = models.CharField(max_length=12, blank=True)

    ignored_because = models.TextField(blank=True)
    problem = models.TextField(blank=True)  # Why the mail needed attention.
    is_task = models.BooleanField(default=False)  # True until someone deals with the problem.

    objects = MailQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["id"], condition=models.Q(is_task=True), name="mail_tasks")]

    def __str__(self) -> str:
        return self.subject or "(no subject)"

    def get_absolute_url(self) -> str:
        return reverse("mail", args=[self.pk])

    @property
    def address(self) -> str:
        return parseaddr(self.sender)[1]

    @property
    def sender_checks(self) -> list[tuple[str, str]]:
        results = {"SPF": self.spf, "DKIM": self.dkim, "DMARC": self.dmarc}
        return [(name, result) for name, result in results.items() if result]


class MailPart(models.Model):
    """One file of a mail. `outcome` is decided before reading; the result of reading is on its invoice."""

    mail = models.ForeignKey(Mail, models.PROTECT, related_name="parts")
    document = models.ForeignKey("Document", models.PROTECT, related_name="+")
    file_name = models.CharField(max_length=255)
    inside = models.TextField(blank=True)  # The forwarded mails and archives that contain it.
    embedded = models.BooleanField(default=False)
    outcome = models.CharField(max_length=12, choices=OUTCOMES)
    reason = models.TextField(blank=True)
    invoice = models.OneToOneField("Invoice", models.PROTECT, null=True, related_name="+")
    # The PDF that the file was embedded in.
    found_in = models.ForeignKey("Invoice", models.PROTECT, null=True, related_name="+")
    # The person who overruled the outcome, and made the file an invoice.
    taken_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.file_name

    @property
    def can_be_taken(self) -> bool:
        return self.invoice_id is None and self.outcome != PartOutcome.OPENED and self.document.size > 0
