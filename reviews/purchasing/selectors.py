"""Look up an invoice's purchase order."""

from reviews.companies.models import Controls
from reviews.invoices.models import Invoice
from reviews.purchasing.models import PurchaseOrder
from reviews.purchasing.rules import OrderBalance


def order_balance(invoice: Invoice, controls: Controls) -> OrderBalance | None:
    """The order that the invoice names, with what other invoices have drawn on it."""
    if not (invoice.order_key and (orders := PurchaseOrder.objects.filter(key=invoice.order_key)).exists()):
        return None
    order = orders.with_invoiced(without=invoice.pk).select_related("supplier").get()
    return OrderBalance(
        number=order.number,
        supplier=order.supplier.name,
        is_ours=invoice.supplier_id in (None, order.supplier_id),
        currency=order.currency,
        amount=order.amount,
        invoiced=order.invoiced,
        is_closed=order.is_closed,
        tolerance=controls.tolerance,
    )
