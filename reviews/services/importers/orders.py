"""Importing purchase orders. One that is on file takes the amount in the file."""

from reviews.formats import cells
from reviews.formats.columns import Column
from reviews.models import Invoice, PurchaseOrder
from reviews.rules.details import MAX_LENGTHS
from reviews.rules.text import order_key
from reviews.services import checking, orders
from reviews.services.importers.base import Importer, Outcome, Values, known_currency
from reviews.workflow.errors import RefusedError


class OrderImporter(Importer):
    label = "Purchase orders"
    columns = (
        Column("number", cells.identifier, required=True, max_length=MAX_LENGTHS["po_number"]),
        Column("supplier", cells.text, required=True),
        Column("currency", cells.currency, required=True),
        Column("amount", cells.amount, required=True),
        Column("is_closed", cells.flag),
    )

    def take(self, row: int, values: Values) -> Outcome:
        key, supplier = order_key(values["number"]), self.supplier_called(values["supplier"])
        if supplier is None:
            raise RefusedError(f"The supplier “{values['supplier']}” is not on file. Import or add it first.")
        known_currency(values["currency"])
        self.refuse_a_contradiction(row, key, {**values, "supplier": supplier})
        order = PurchaseOrder.objects.filter(key=key).select_related("supplier").first() or PurchaseOrder()
        is_new = order.pk is None
        if not is_new and (order.supplier, order.currency) != (supplier, values["currency"]):
            raise RefusedError(f"Order {order} is on file for {order.supplier}, in {order.currency}.")
        return Outcome.of(is_new=is_new, has_changed=orders.write(order, supplier, values, self.actor))

    def finish(self) -> None:
        checking.refresh_waiting(Invoice.objects.exclude(order_key=""))
