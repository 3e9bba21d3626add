"""Imported tables, and the invoices that were paid before InvoiceFlow."""

from decimal import Decimal

from django.db import models
from django.urls import reverse

from reviews.core import money
from reviews.invoices.fields import KINDS, MAX_LENGTHS


class TableImport(models.Model):
    """A file that was previewed, and perhaps imported."""

    table = models.CharField(max_length=20)
    document = models.ForeignKey("Document", models.PROTECT, related_name="+")
    file_name = models.CharField(max_length=255)
    imported_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")  # None: a command.
    imported_at = models.DateTimeField(null=True)
    summary = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.file_name

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])


class PaidInvoice(models.Model):
    """An invoice paid elsewhere, kept to catch duplicates. Its columns and indexes mirror `Invoice`'s."""

    batch = models.ForeignKey(TableImport, models.PROTECT, related_name="paid_invoices")
    kind = models.CharField(max_length=12, choices=KINDS)
    supplier = models.ForeignKey("Supplier", models.PROTECT, null=True, related_name="paid_invoices")
    supplier_name = models.CharField(max_length=MAX_LENGTHS["supplier_name"])
    supplier_key = models.CharField(max_length=MAX_LENGTHS["supplier_name"])
    invoice_number = models.CharField(max_length=MAX_LENGTHS["invoice_number"])
    number_key = models.CharField(max_length=MAX_LENGTHS["invoice_number"])
    invoice_date = models.DateField()
    currency = models.CharField(max_length=3)
    total_minor = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["supplier", "total_minor", "invoice_date"], name="paid_by_total"),
            models.Index(fields=["supplier", "number_key"], name="paid_by_number"),
            models.Index(fields=["supplier", "invoice_date"], name="paid_by_date"),
            models.Index(fields=["number_key", "total_minor"], name="paid_of_any_supplier"),
        ]

    def __str__(self) -> str:
        return f"{self.payee} {self.invoice_number}"

    @property
    def payee(self) -> str:
        return self.supplier.name if self.supplier else self.supplier_name

    @property
    def total(self) -> Decimal:
        return money.from_minor(self.total_minor, self.currency)
