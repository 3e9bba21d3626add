"""Suppliers, and the bank accounts that they may be paid to."""

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from stdnum import iban

from reviews.rules.details import MAX_LENGTHS


class Supplier(models.Model):
    name = models.CharField(max_length=MAX_LENGTHS["supplier_name"])
    name_key = models.CharField(max_length=MAX_LENGTHS["supplier_name"], db_index=True, editable=False)
    tax_id = models.CharField(max_length=MAX_LENGTHS["supplier_tax_id"], blank=True)
    email = models.EmailField(blank=True)
    po_required = models.BooleanField(default=True)

    class Meta:
        ordering = ["name_key", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["tax_id"], condition=~Q(tax_id=""), name="supplier_tax_id_once"),
            models.UniqueConstraint(fields=["name_key", "tax_id"], name="supplier_once"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("supplier", args=[self.pk])


class BankAccount(models.Model):
    """Its numbers never change: it is proposed, verified by a second person, and in the end retired."""

    class Status(models.TextChoices):
        PROPOSED = "proposed", "Not verified"
        VERIFIED = "verified", "Verified"
        RETIRED = "retired", "Retired"

    supplier = models.ForeignKey(Supplier, models.PROTECT, related_name="accounts")
    holder_name = models.CharField(max_length=MAX_LENGTHS["supplier_name"])
    iban = models.CharField("IBAN", max_length=34, blank=True)
    routing_number = models.CharField(max_length=9, blank=True)
    account_number = models.CharField(max_length=17, blank=True)
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.PROPOSED)
    proposed_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    proposed_at = models.DateTimeField(default=timezone.now)
    verified_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    verification_note = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["supplier", "iban", "routing_number", "account_number"],
                condition=~Q(status="retired"),
                name="account_on_file_once",
            ),
            models.CheckConstraint(
                condition=Q(iban="") ^ Q(account_number=""), name="account_has_one_number"
            ),
        ]

    def __str__(self) -> str:
        return iban.format(self.iban) if self.iban else f"{self.routing_number} / {self.account_number}"

    @property
    def is_verified(self) -> bool:
        return self.status == self.Status.VERIFIED
