"""Work out the approval steps of an invoice from the rules on file."""

from dataclasses import replace

from reviews.approvals.rules.policy import Routing, route
from reviews.checks.context import InvoiceContext
from reviews.invoices.fields import InvoiceFields


def route_invoice(context: InvoiceContext) -> Routing:
    """A reviewer who changes a total or currency that the reader was sure of removes no approver."""
    purchase = context.purchase
    if context.approval_rules and not context.invoice.is_new and (reading := context.reading):
        least, read = context.company.thresholds.key_fields, InvoiceFields.from_reading(reading)
        sure = {name for name, field in reading.fields.items() if field.confidence >= least}
        total = read.total if "total" in sure and read.total else purchase.total
        currency = read.currency if "currency" in sure and read.currency else purchase.currency
        return route(context.approval_rules, purchase, replace(purchase, total=total, currency=currency))
    return route(context.approval_rules, purchase)
