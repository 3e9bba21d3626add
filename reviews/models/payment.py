"""Payment runs, and each attempt to pay an invoice."""

from decimal import Decimal

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from reviews.rules import money


class PaymentRun(models.Model):
    request_key = models.CharField(max_length=64, unique=True)  # A repeated request finds its run.
    format = models.CharField(max_length=10)
    content = models.BinaryField()  # In the row, so that the file and its payments commit together.
    created_by = models.ForeignKey("User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Payment run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("payment_run", args=[self.pk])


class Payment(models.Model):
    class Status(models.TextChoices):
        EXPORTED = "exported", "With the bank"
        PAID = "paid", "Paid"
        RETURNED = "returned", "Returned"
        VOIDED = "voided", "Voided"

    class Method(models.TextChoices):
        TRANSFER = "transfer", "Bank transfer"
        CARD = "card", "Card"
        DIRECT_DEBIT = "direct_debit", "Direct debit"
        ELSEWHERE = "elsewhere", "Another system"

    LIVE = (Status.EXPORTED, Status.PAID)

    invoice = models.ForeignKey("Invoice", models.PROTECT, related_name="payments")
    round = models.OneToOneField("ApprovalRound", models.PROTECT, related_name="payment")
    run = models.ForeignKey(PaymentRun, models.PROTECT, null=True, related_name="payments")
    method = models.CharField(max_length=12, choices=Method.choices)
    status = models.CharField(max_length=10, choices=Status.choices)
    currency = models.CharField(max_length=3)
    amount_minor = models.BigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["invoice"], condition=Q(status__in=["exported", "paid"]), name="one_live_payment"
            )
        ]

    def __str__(self) -> str:
        return f"Payment of invoice #{self.invoice_id}"

    @property
    def amount(self) -> Decimal:
        return money.from_minor(self.amount_minor, self.currency)
