"""Ledger codes, each invoice's coding, and each supplier's default coding."""

from decimal import Decimal
from typing import Self

import msgspec
from django.db import models
from django.db.models import Q

from reviews.coding.rules import KINDS, Chart, ChartEntry, Coding, describe_splits
from reviews.ledger.rules.tax import TaxRate, parse_tax_rate


class LedgerCodeQuerySet(models.QuerySet["LedgerCode"]):
    def for_coding(self, *codings: Coding) -> Self:
        return self.filter(code__in={code for each in codings for s in each for code in s.codes.values()})

    def rates(self) -> dict[str, TaxRate | None]:
        return {row.code: row.rate for row in self.filter(kind="tax_code")}

    def chart(self) -> Chart:
        return {(row.kind, row.code): ChartEntry(row.name, row.is_active) for row in self}


class LedgerCode(models.Model):
    """Codings refer to the kind and code, so those never change. A code is taken out of use instead."""

    kind = models.CharField(max_length=12, choices=KINDS)
    code = models.CharField(max_length=40, help_text="Exactly as your ledger has it.")
    name = models.CharField(max_length=200)
    is_active = models.BooleanField("in use", default=True)
    tax_percent = models.DecimalField(max_digits=6, decimal_places=4, null=True)  # If not in the name.
    tax_is_cost = models.BooleanField(default=False)

    objects = LedgerCodeQuerySet.as_manager()

    class Meta:
        ordering = ["kind", "code"]
        constraints = [
            models.UniqueConstraint(fields=["code", "kind"], name="ledger_code_once"),
            models.CheckConstraint(condition=Q(kind__in=list(KINDS)), name="ledger_code_kind_is_known"),
        ]

    def __str__(self) -> str:
        return f"{self.code} {self.name}".strip()

    @property
    def rate(self) -> TaxRate | None:
        """The rate of a tax code."""
        if self.tax_is_cost:
            return TaxRate(Decimal(0), is_cost=True)
        return parse_tax_rate(self.code, self.name) if self.tax_percent is None else TaxRate(self.tax_percent)


class _StoredCoding(models.Model):
    splits_json = models.JSONField(default=list)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return "; ".join(self.lines)

    @property
    def splits(self) -> Coding:
        return msgspec.convert(self.splits_json, Coding)

    @property
    def lines(self) -> list[str]:
        return describe_splits(self.splits, LedgerCode.objects.for_coding(self.splits).chart())


class InvoiceCoding(_StoredCoding):
    """An invoice without this row follows its supplier's default coding."""

    invoice = models.OneToOneField("Invoice", models.CASCADE, primary_key=True, related_name="coding")


class UsualCoding(_StoredCoding):
    """A supplier has at most one."""

    supplier = models.ForeignKey("Supplier", models.PROTECT, related_name="usual_codings")

    class Meta:
        ordering = ["pk"]
