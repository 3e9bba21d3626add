"""Importing purchase orders. One that is on file takes the amount in the file."""

from functools import cached_property

from reviews.accounts.models import User
from reviews.core.errors import RefusedError
from reviews.core.text import order_key
from reviews.imports.formats import cells
from reviews.imports.formats.columns import Column
from reviews.imports.models import TableImport
from reviews.imports.services.importers.base import Importer, Outcome, Values, require_currency
from reviews.invoices.fields import MAX_LENGTHS
from reviews.purchasing.models import PurchaseOrder
from reviews.purchasing.services import orders


class OrderImporter(Importer):
    label = "Purchase orders"
    columns = (
        Column("number", cells.identifier, required=True, max_length=MAX_LENGTHS["po_number"]),
        Column("supplier", cells.text, required=True),
        Column("currency", cells.currency, required=True),
        Column("amount", cells.amount, required=True),
        Column("is_closed", cells.flag),
    )

    def __init__(self, batch: TableImport, actor: User | None) -> None:
        super().__init__(batch, actor)
        self._keys: set[str] = set()

    def clean(self, values: Values) -> Values:
        require_currency(values["currency"])
        self._keys.add(order_key(values["number"]))
        return values

    def take(self, row: int, values: Values) -> Outcome:
        key, supplier = order_key(values["number"]), self.directory.called(values["supplier"])
        if supplier is None:
            raise RefusedError(f"The supplier “{values['supplier']}” is not on file. Import or add it first.")
        self.refuse_a_contradiction(row, key, {**values, "supplier": supplier})
        order = self._on_file.get(key) or PurchaseOrder()
        is_new = order.pk is None
        if not is_new and (order.supplier, order.currency) != (supplier, values["currency"]):
            raise RefusedError(f"Order {order} is on file for {order.supplier}, in {order.currency}.")
        if entry := orders.write(order, supplier, values, self.actor):
            self.entries.append(entry)
        self._on_file[key] = order
        return Outcome.of(is_new=is_new, has_changed=entry is not None)

    def finish(self) -> None:
        super().finish()
        orders.recall_misfits(self.entries)

    @cached_property
    def _on_file(self) -> dict[str, PurchaseOrder]:
        """Only those that the file names, of however many."""
        return PurchaseOrder.objects.select_related("supplier").in_bulk(self._keys, field_name="key")
