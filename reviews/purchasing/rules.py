"""The two-way match of an invoice with its purchase order: supplier, currency and what remains."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from extraction.reading import Kind
from reviews.checks.rules.findings import Check, Finding, Remedy
from reviews.core import money
from reviews.invoices.fields import Changes, InvoiceFields

if TYPE_CHECKING:
    from reviews.checks.context import InvoiceContext


@dataclass(frozen=True, slots=True)
class OrderTolerance:
    """An order may be overrun by the smaller of these, once, over all of its invoices."""

    percent: Decimal = Decimal(2)
    amount: int = 100  # In the order's currency.

    def on(self, ordered: Decimal) -> Decimal:
        return min(ordered * self.percent / 100, Decimal(self.amount))


@dataclass(frozen=True, slots=True)
class OrderBalance:
    number: str
    supplier: str
    is_ours: bool  # Placed with the invoice's supplier, or that is not known yet.
    currency: str
    amount: Decimal
    invoiced: Decimal  # By other invoices, less credit notes.
    is_closed: bool = False
    tolerance: OrderTolerance = OrderTolerance()


class MissingOrder(Check):
    code = "missing_po"
    label = "No purchase order"
    remedy = Remedy.WAIVE
    messages = {"default": "The invoice names no purchase order."}

    def run(self, context: "InvoiceContext") -> Iterator[Finding]:
        if _needs_order(context) and not context.details.po_number:
            yield Finding(self, field="po_number", params={"total": _shown_total(context.details)})


class OrderMismatch(Check):
    code = "po_mismatch"
    label = "Differs from the purchase order"
    remedy = Remedy.WAIVE
    messages = {
        "unknown": "Order {order} is not on file.",
        "supplier": "Order {order} was placed with {supplier}.",
        "currency": "Order {order} is in {ordered_in}, but the invoice is in {billed_in}.",
        "closed": "Order {order} is closed.",
        "amount": "The invoice asks for {net} before tax, but order {order} has {left} left of {ordered}.",
    }

    def run(self, context: "InvoiceContext") -> Iterator[Finding]:
        details = context.details
        must_be_on_file = context.has_orders_on_file and context.controls.review_unknown_orders
        if context.order:
            yield from self.compare(details, context.order)
        elif details.po_number and _needs_order(context) and must_be_on_file:
            yield self._finding("unknown", details, order=details.po_number)

    def compare(self, details: InvoiceFields, order: OrderBalance) -> Iterator[Finding]:
        number, net, left = order.number, net_amount(details), order.amount - order.invoiced
        if not order.is_ours:
            yield self._finding("supplier", details, order=number, supplier=order.supplier)
        elif details.currency and details.currency != order.currency:
            yield self._finding(
                "currency", details, order=number, ordered_in=order.currency, billed_in=details.currency
            )
        elif details.kind == Kind.CREDIT_NOTE:
            return
        elif order.is_closed:
            yield self._finding("closed", details, order=number)
        elif net is not None and net > left + order.tolerance.on(order.amount):
            asked, rest, ordered = (
                money.show(a, order.currency) for a in (net, max(left, Decimal(0)), order.amount)
            )
            yield self._finding("amount", details, net=asked, order=number, left=rest, ordered=ordered)

    def _finding(self, case: str, details: InvoiceFields, **params: str) -> Finding:
        return Finding(self, case, "po_number", {"case": case, **params, "total": _shown_total(details)})


def _needs_order(context: "InvoiceContext") -> bool:
    return context.supplier is None or context.supplier.po_required


def _shown_total(details: InvoiceFields) -> str:
    """A parameter of every order finding, since letting 50 pass without an order says nothing of 50,000."""
    return "" if details.total is None else money.show(details.total, details.currency)


def net_amount(details: InvoiceFields) -> Decimal | None:
    """A printed subtotal may come before discounts and freight, so the total less tax is preferred."""
    if details.total is not None and details.tax is not None:
        return details.total - details.tax
    return details.total if details.subtotal is None else details.subtotal


def parse_order_amount(shown: str) -> tuple[Decimal, str]:
    """An order's amount and currency, from an audit event's "1,200.00 EUR"."""
    amount, currency = shown.replace(",", "").split()
    return Decimal(amount), currency


def is_tightened(changes: Changes) -> bool:
    """Whether an order that was on file now covers less, or is for another supplier or currency."""
    old, new = changes.get("amount", (None, None))
    if old:
        (before, old_currency), (after, currency) = parse_order_amount(old), parse_order_amount(new)
        if after < before or currency != old_currency:
            return True
    return bool(changes.get("supplier", [None])[0])
