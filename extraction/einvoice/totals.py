"""An e-invoice's totals, with those that it leaves out worked out from the rest."""

from dataclasses import dataclass
from decimal import Decimal

from extraction.einvoice.syntax import Node
from extraction.einvoice.values import as_number, number

_ZERO = Decimal(0)


@dataclass(frozen=True, slots=True)
class Totals:
    """Signed as in the XML."""

    subtotal: Decimal | None
    tax: Decimal | None
    total: Decimal | None
    amount_due: Decimal | None
    prepaid: Decimal
    rounding: Decimal

    @property
    def negative(self) -> bool:
        return self.total is not None and self.total < 0

    @property
    def adjustment(self) -> Decimal | None:
        """The stated rounding, if it is part of the total. EN 16931 applies it to the amount due instead."""
        if self.subtotal is None or not self.rounding:
            return None
        return self.rounding if self.subtotal + (self.tax or _ZERO) + self.rounding == self.total else None

    @property
    def asks_too_much(self) -> bool:
        if self.total is None or self.amount_due is None:
            return False
        owed = self.total - self.prepaid + (_ZERO if self.adjustment else self.rounding)
        return self.amount_due < owed if self.negative else self.amount_due > owed


def read_totals(invoice: Node, currency: str) -> Totals:
    tax = _tax(invoice, currency)
    total, amount_due = number(invoice, "total"), number(invoice, "amount_due")
    prepaid, rounding = number(invoice, "prepaid") or _ZERO, number(invoice, "rounding") or _ZERO
    if total is None and amount_due is not None:
        total = amount_due + prepaid - rounding
    return Totals(_subtotal(invoice, tax, total), tax, total, amount_due, prepaid, rounding)


def _tax(invoice: Node, currency: str) -> Decimal | None:
    """The tax may be stated a second time, in the currency of the supplier's tax return."""
    for node in invoice.all("tax"):
        if node.text and (not currency or node.element.get("currencyID", currency).upper() == currency):
            return as_number(node, "tax")
    return None


def _subtotal(invoice: Node, tax: Decimal | None, total: Decimal | None) -> Decimal | None:
    stated, lines = number(invoice, "subtotal"), number(invoice, "line_total")
    if lines is None:
        return stated
    net = lines - (number(invoice, "allowances") or _ZERO) + (number(invoice, "charges") or _ZERO)
    # Denmark's OIOUBL puts the tax where every other profile puts the subtotal.
    holds_the_tax = stated == tax and net + (tax or _ZERO) == total
    return net if stated is None or holds_the_tax else stated
