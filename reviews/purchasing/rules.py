"""The two-way match of an invoice with its purchase order: supplier, currency and what remains."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from extraction.reading import Kind
from reviews.checks.rules.findings import Code, Finding
from reviews.core import money
from reviews.invoices.fields import Changes, InvoiceFields


@dataclass(frozen=True, slots=True)
class Tolerance:
    """An order may be overrun by the smaller of these, once, over all of its invoices."""

    percent: Decimal = Decimal(2)
    amount: int = 100  # In the order's currency.

    def on(self, ordered: Decimal) -> Decimal:
        return min(ordered * self.percent / 100, Decimal(self.amount))


@dataclass(frozen=True, slots=True)
class Order:
    number: str
    supplier: str
    is_ours: bool  # It was placed with the invoice's supplier, or that is not known yet.
    currency: str
    amount: Decimal
    invoiced: Decimal  # By other invoices, less credit notes.
    is_closed: bool = False
    tolerance: Tolerance = Tolerance()


def net_amount(details: InvoiceFields) -> Decimal | None:
    """A printed subtotal may come before discounts and freight, so the total less tax is preferred."""
    if details.total is not None and details.tax is not None:
        return details.total - details.tax
    return details.total if details.subtotal is None else details.subtotal


def amount_in(shown: str) -> tuple[Decimal, str]:
    """An order's amount and currency, from the trail's "1,200.00 EUR"."""
    amount, currency = shown.replace(",", "").split()
    return Decimal(amount), currency


def is_tightened(changes: Changes) -> bool:
    """Whether an order that was on file now covers less, or is for another supplier or currency."""
    old, new = changes.get("amount", (None, None))
    if old:
        (before, old_currency), (after, currency) = amount_in(old), amount_in(new)
        if after < before or currency != old_currency:
            return True
    return bool(changes.get("supplier", [None])[0])


def mismatches(details: InvoiceFields, order: Order) -> Iterator[Finding]:
    if message := _mismatch(details, order):
        yield Finding(Code.PO_MISMATCH, message, "po_number")


def _mismatch(details: InvoiceFields, order: Order) -> str:
    if not order.is_ours:
        return f"Order {order.number} was placed with {order.supplier}."
    if details.currency and details.currency != order.currency:
        return f"Order {order.number} is in {order.currency}, but the invoice is in {details.currency}."
    if details.kind == Kind.CREDIT_NOTE:
        return ""
    if order.is_closed:
        return f"Order {order.number} is closed."
    net, left = net_amount(details), order.amount - order.invoiced
    if net is None or net <= left + order.tolerance.on(order.amount):
        return ""
    asked, left_shown, ordered = (
        money.show(amount, order.currency) for amount in (net, max(left, Decimal(0)), order.amount)
    )
    return f"It asks for {asked} before tax, but order {order.number} has {left_shown} left of {ordered}."
