"""The content of a sample document: its parties, its items and the sums that follow from them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import ClassVar

ZERO = Decimal("0.00")
PAYABLE_KINDS = ("invoice", "credit_note")


def round_cents(amount: Decimal) -> Decimal:
    return amount.quantize(ZERO, ROUND_HALF_UP)


@dataclass(frozen=True, slots=True)
class Party:
    name: str
    address: tuple[str, ...] = ()
    country: str = "GB"
    tax_id: str = ""
    iban: str = ""
    email: str = ""
    phone: str = ""
    website: str = ""
    contact: str = ""
    city: str = ""
    bank: str = ""
    account: tuple[str, ...] = ()  # Labelled lines beside the IBAN or in its place: BIC, routing number.
    registration: tuple[str, ...] = ()  # Labelled lines of small print: register, directors, capital.
    slogan: str = ""


@dataclass(frozen=True, slots=True)
class Item:
    description: str
    quantity: Decimal
    unit_price: Decimal
    tax_rate: Decimal = Decimal(20)
    detail: str = ""
    code: str = ""
    unit: str = ""
    discount_rate: Decimal = ZERO

    @property
    def amount(self) -> Decimal:
        return round_cents(self.quantity * self.unit_price * (100 - self.discount_rate) / 100)

    @property
    def tax(self) -> Decimal:
        """On this item alone, taking its price as net."""
        return round_cents(self.amount * self.tax_rate / 100)


@dataclass(frozen=True, slots=True)
class TaxBand:
    rate: Decimal
    net: Decimal
    tax: Decimal


@dataclass(frozen=True, slots=True)
class Bill:
    """Amounts are positive on a credit note too: the style decides how its sign is printed."""

    KINDS: ClassVar[tuple[str, ...]] = (*PAYABLE_KINDS, "quote", "reminder")

    supplier: Party
    buyer: Party
    number: str
    issued: date
    items: tuple[Item, ...]
    currency: str = "EUR"
    due: date | None = None
    po_number: str = ""
    kind: str = "invoice"
    printed_total: Decimal | None = None  # Stands in for the true total, which then does not add up.
    reverse_charge: bool = False  # Explains items that have a zero rate.
    corrects: str = ""  # The number of the invoice that a credit note or a reminder is about.
    customer_number: str = ""
    sales_order: str = ""
    delivery_note: str = ""
    delivered: date | None = None
    ship_to: Party | None = None
    note: str = ""

    def __post_init__(self) -> None:
        if self.kind not in self.KINDS:
            raise ValueError(f"There is no kind of document called {self.kind!r}.")
        if not self.items:
            raise ValueError("A bill needs at least one item.")

    @property
    def tax_bands(self) -> tuple[TaxBand, ...]:
        """Highest rate first."""
        charged = self._charges_by_rate()
        return tuple(self._band(rate, charged[rate]) for rate in sorted(charged, reverse=True))

    @property
    def subtotal(self) -> Decimal:
        return sum((band.net for band in self.tax_bands), ZERO)

    @property
    def tax(self) -> Decimal:
        return sum((band.tax for band in self.tax_bands), ZERO)

    @property
    def added_after_tax(self) -> Decimal:
        return ZERO

    @property
    def total(self) -> Decimal:
        if self.printed_total is not None:
            return round_cents(self.printed_total)
        return self.subtotal + self.tax + self.added_after_tax

    @property
    def amount_due(self) -> Decimal:
        return self.total

    @property
    def asks_for_transfer(self) -> bool:
        return self.kind == "invoice" and bool(self.supplier.iban) and self.amount_due > 0

    def _charges_by_rate(self) -> dict[Decimal, Decimal]:
        amounts: dict[Decimal, Decimal] = defaultdict(Decimal)
        for item in self.items:
            amounts[item.tax_rate] += item.amount
        return amounts

    def _band(self, rate: Decimal, charged: Decimal) -> TaxBand:
        return TaxBand(rate, charged, round_cents(charged * rate / 100))
