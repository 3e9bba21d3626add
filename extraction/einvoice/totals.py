"""Reads an e-invoice's totals, and works out those that are missing."""

from dataclasses import dataclass, replace
from decimal import Decimal

from extraction.einvoice.syntax import XmlNode, format_plain, parse_number, read_number
from extraction.reading import TaxLine
from extraction.values.amounts import format_amount

_ZERO = Decimal(0)


@dataclass(frozen=True, slots=True)
class StatedTotals:
    """Signed as in the XML."""

    subtotal: Decimal | None
    tax: Decimal | None
    total: Decimal | None
    amount_due: Decimal | None
    prepaid: Decimal
    rounding: Decimal
    listed_payments: Decimal  # Given one by one, beside the totals.
    due_in: str  # The currency that the amount due is marked with.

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
    def owed(self) -> Decimal | None:
        """What the other sums leave to pay."""
        if self.total is None:
            return None
        return self.total - self.prepaid + (_ZERO if self.adjustment else self.rounding)

    @property
    def for_third_parties(self) -> Decimal:
        """XRechnung adds what is collected for others to the amount due, and lists it as payments."""
        return self.listed_payments if self._difference == self.listed_payments else _ZERO

    @property
    def excess(self) -> Decimal:
        """How much more the invoice asks for than its sums explain; negative if it asks for less."""
        if self.for_third_parties or self._difference == -self.listed_payments:
            return _ZERO
        return -self._difference if self.negative else self._difference

    @property
    def _difference(self) -> Decimal:
        return _ZERO if self.owed is None or self.amount_due is None else self.amount_due - self.owed


def read_totals(invoice: XmlNode, currency: str) -> StatedTotals:
    tax = _read_tax(invoice, currency)
    total, amount_due = read_number(invoice, "total"), read_number(invoice, "amount_due")
    prepaid, rounding = read_number(invoice, "prepaid") or _ZERO, read_number(invoice, "rounding") or _ZERO
    if total is None and amount_due is not None:
        total = amount_due + prepaid - rounding
    listed = sum(
        (parse_number(node, "payment") for node in invoice.all("listed_payment") if node.text), _ZERO
    )
    due_in = due.element.get("currencyID", "") if (due := invoice.first("amount_due")) else ""
    totals = StatedTotals(
        _read_subtotal(invoice, tax, total), tax, total, amount_due, prepaid, rounding, listed, due_in
    )
    return replace(totals, amount_due=totals.owed) if amount_due is None and (prepaid or rounding) else totals


def read_taxes(invoice: XmlNode, currency: str, sign: int) -> tuple[TaxLine, ...]:
    """One line for each rate, so exempt and zero-rated supplies share one."""
    sums: dict[str, tuple[Decimal, Decimal]] = {}
    for line in invoice.all("tax_line"):
        amount, taxed = line.first("tax_amount"), read_number(line, "taxed_amount")
        if amount and taxed is not None and _is_in_currency(amount, currency):
            rate = format_plain(read_number(line, "tax_rate") or _ZERO)
            net, tax = sums.get(rate, (_ZERO, _ZERO))
            sums[rate] = (net + sign * taxed, tax + sign * parse_number(amount, "tax_amount"))
    return tuple(TaxLine(rate, format_amount(net), format_amount(tax)) for rate, (net, tax) in sums.items())


def _is_in_currency(amount: XmlNode, currency: str) -> bool:
    return not currency or amount.element.get("currencyID", currency).upper() == currency


def _read_tax(invoice: XmlNode, currency: str) -> Decimal | None:
    """The tax may be stated a second time, in the currency of the supplier's tax return."""
    for node in invoice.all("tax"):
        if node.text and _is_in_currency(node, currency):
            return parse_number(node, "tax")
    return None


def _read_subtotal(invoice: XmlNode, tax: Decimal | None, total: Decimal | None) -> Decimal | None:
    stated, lines = read_number(invoice, "subtotal"), read_number(invoice, "line_total")
    if lines is None:
        return stated
    net = lines - (read_number(invoice, "allowances") or _ZERO) + (read_number(invoice, "charges") or _ZERO)
    # Denmark's OIOUBL puts the tax where every other profile puts the subtotal.
    holds_the_tax = stated == tax and net + (tax or _ZERO) == total
    return net if stated is None or holds_the_tax else stated
