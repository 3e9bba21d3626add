"""Imports invoices that were paid elsewhere, so that none is paid again."""

from functools import cached_property

from django.db.models import Q, QuerySet

from extraction.reading import Kind
from reviews.accounts.models import User
from reviews.approvals.services import return_to_review
from reviews.core import money
from reviews.core.errors import RefusedError
from reviews.core.text import name_key, number_key
from reviews.imports.formats import cells
from reviews.imports.formats.columns import Column
from reviews.imports.models import PaidInvoice, TableImport
from reviews.imports.services.importers.base import Importer, RowResult, Values, require_currency
from reviews.invoices.fields import MAX_LENGTHS
from reviews.invoices.models import Invoice

_IDENTITY = ("kind", "number_key", "invoice_date", "currency", "total_minor")


class PaidInvoiceImporter(Importer):
    label = "Paid invoices"
    max_rows = 50_000
    columns = (
        Column("supplier", cells.read_text, required=True, max_length=MAX_LENGTHS["supplier_name"]),
        Column(
            "invoice_number", cells.read_identifier, required=True, max_length=MAX_LENGTHS["invoice_number"]
        ),
        Column("invoice_date", cells.read_date, required=True),
        Column("currency", cells.read_currency, required=True),
        Column("total", cells.read_amount, required=True),
    )

    def __init__(self, batch: TableImport, actor: User | None) -> None:
        super().__init__(batch, actor)
        self._new: list[PaidInvoice] = []

    def clean(self, values: Values) -> Values:
        total, currency = values["total"], values["currency"]
        require_currency(currency)
        if not money.fits(total, currency):
            raise RefusedError(
                f"The total {total} has more than 12 digits or {money.digits(currency)} decimals."
            )
        return {
            "kind": Kind.CREDIT_NOTE.value if total < 0 else Kind.INVOICE.value,
            "supplier_name": values["supplier"],
            "supplier_key": name_key(values["supplier"]),
            "invoice_number": values["invoice_number"],
            "number_key": number_key(values["invoice_number"]),
            "invoice_date": values["invoice_date"],
            "currency": currency,
            "total_minor": money.to_minor(abs(total), currency),
        }

    def import_row(self, row: int, values: Values) -> RowResult:
        paid = PaidInvoice(
            batch=self.batch, supplier=self.supplier_index.find(values["supplier_name"]), **values
        )
        details = [getattr(paid, name) for name in _IDENTITY]
        identities = {(owner, *details) for owner in (paid.supplier_id, paid.supplier_key) if owner}
        if identities & self._known_identities:
            return RowResult.UNCHANGED
        self._known_identities.update(identities)
        self._new.append(paid)
        return RowResult.ADDED

    def finish(self) -> None:
        PaidInvoice.objects.bulk_create(self._new, batch_size=1000)
        super().finish()
        if unknown := sorted({paid.supplier_name for paid in self._new if paid.supplier is None}):
            more = f" and {len(unknown) - 3:,} more" if len(unknown) > 3 else ""
            self.remarks.append(
                f"Suppliers not on file, and matched by name only: {', '.join(unknown[:3])}{more}."
            )
        for invoice in return_to_review.send_back_duplicates(self._duplicate_candidates()):
            self.remarks.append(f"{invoice} may have been paid already, and goes back to review.")

    def _duplicate_candidates(self) -> QuerySet[Invoice]:
        """A duplicate shares a number, total or date. Skipping the rest shortens the lock."""
        shares_a_value = Q()
        for name in ("number_key", "total_minor", "invoice_date"):
            shares_a_value |= Q(**{f"{name}__in": self.batch.paid_invoices.values(name)})
        return Invoice.objects.filter(shares_a_value)

    @cached_property
    def _known_identities(self) -> set[tuple[object, ...]]:
        rows = PaidInvoice.objects.values_list("supplier", "supplier_key", *_IDENTITY)
        return {(owner, *row[2:]) for row in rows.iterator() for owner in row[:2] if owner}
