"""Work out the approval steps of an invoice from the rules on file."""

from dataclasses import replace

from reviews.approvals.rules.policy import Routing, route
from reviews.checks.context import InvoiceContext
from reviews.invoices.fields import InvoiceFields


def route_invoice(context: InvoiceContext) -> Routing:
    """A reviewer cannot remove an approver by changing a total or currency that was read confidently."""
    purchase = context.purchase
    if context.approval_rules and not context.invoice.is_new and (reading := context.reading):
        threshold, read = context.company.thresholds.key_fields, InvoiceFields.from_reading(reading)
        confident = {name for name, field in reading.fields.items() if field.confidence >= threshold}
        total = read.total if "total" in confident and read.total else purchase.total
        currency = read.currency if "currency" in confident and read.currency else purchase.currency
        return route(context.approval_rules, purchase, replace(purchase, total=total, currency=currency))
    return route(context.approval_rules, purchase)
