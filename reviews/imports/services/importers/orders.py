"""Imports purchase orders. An existing order takes the amount in the file."""

from functools import cached_property

from reviews.accounts.models import User
from reviews.core.errors import RefusedError
from reviews.core.text import order_key
from reviews.imports.formats import cells
from reviews.imports.formats.columns import Column
from reviews.imports.models import TableImport
from reviews.imports.services.importers.base import Importer, RowResult, Values, require_currency
from reviews.invoices.fields import MAX_LENGTHS
from reviews.purchasing.models import PurchaseOrder
from reviews.purchasing.services import orders


class OrderImporter(Importer):
    label = "Purchase orders"
    columns = (
        Column("number", cells.read_identifier, required=True, max_length=MAX_LENGTHS["po_number"]),
        Column("supplier", cells.read_text, required=True),
        Column("currency", cells.read_currency, required=True),
        Column("amount", cells.read_amount, required=True),
        Column("is_closed", cells.read_flag),
    )

    def __init__(self, batch: TableImport, actor: User | None) -> None:
        super().__init__(batch, actor)
        self._keys: set[str] = set()

    def clean(self, values: Values) -> Values:
        require_currency(values["currency"])
        self._keys.add(order_key(values["number"]))
        return values

    def import_row(self, row: int, values: Values) -> RowResult:
        key, supplier = order_key(values["number"]), self.supplier_index.find(values["supplier"])
        if supplier is None:
            raise RefusedError(f"The supplier “{values['supplier']}” is not on file. Import or add it first.")
        subject = f"order {values['number']}"
        self.require_rows_agree(row, {**values, "supplier": supplier}, key=key, subject=subject)
        order = self._existing.get(key) or PurchaseOrder()
        is_new = order.pk is None
        if not is_new and (order.supplier, order.currency) != (supplier, values["currency"]):
            raise RefusedError(f"Order {order} already exists for {order.supplier}, in {order.currency}.")
        if entry := orders.write_order(order, supplier, values, self.actor):
            self.events.append(entry)
        self._existing[key] = order
        return RowResult.classify(is_new=is_new, has_changed=entry is not None)

    def finish(self) -> None:
        super().finish()
        orders.send_back_uncovered(self.events)

    @cached_property
    def _existing(self) -> dict[str, PurchaseOrder]:
        """Only the orders that the file names, since there may be very many."""
        return PurchaseOrder.objects.select_related("supplier").in_bulk(self._keys, field_name="key")
