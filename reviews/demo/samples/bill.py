"""The content of a sample document: its parties, its items and the sums that follow from them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

ZERO = Decimal("0.00")
PAYABLE_KINDS = ("invoice", "credit_note")
OTHER_KINDS = "quote order pro_forma statement reminder remittance_advice delivery_note letter".split()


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

    supplier: Party
    buyer: Party
    number: str
    issued: date
    items: tuple[Item, ...]
    currency: str = "EUR"
    due: date | None = None
    po_number: str = ""
    kind: str = "invoice"  # One of PAYABLE_KINDS or OTHER_KINDS; "other" is drawn as a quote.
    prepaid: Decimal = ZERO
    printed_total: Decimal | None = None  # Stands in for the true total, which then does not add up.
    discount_rate: Decimal = ZERO
    shipping: Decimal = ZERO
    prices_include_tax: bool = False
    reverse_charge: bool = False  # Explains items that have a zero rate.
    round_to: Decimal | None = None
    previous_balance: Decimal = ZERO  # Owed on earlier invoices, so never part of the amount due.
    early_discount_rate: Decimal = ZERO
    direct_debit: bool = False
    corrects: str = ""  # The number of the invoice that a credit note or a reminder is about.
    customer_number: str = ""
    sales_order: str = ""
    delivery_note: str = ""
    delivered: date | None = None
    ship_to: Party | None = None
    note: str = ""
    withheld: Decimal = ZERO  # A retention or commission, taken off after the total.
    untaxed_shipping: Decimal = ZERO  # Added after tax, so outside the subtotal.

    def __post_init__(self) -> None:
        if self.kind not in (*PAYABLE_KINDS, *OTHER_KINDS, "other"):
            raise ValueError(f"There is no kind of document called {self.kind!r}.")
        if not self.items:
            raise ValueError("A bill needs at least one item.")

    @property
    def items_total(self) -> Decimal:
        return sum((item.amount for item in self.items), ZERO)

    @property
    def discount(self) -> Decimal:
        return sum((self._discount_on(amount) for amount in self._amounts_by_rate().values()), ZERO)

    @property
    def tax_bands(self) -> tuple[TaxBand, ...]:
        """Highest rate first; shipping is taxed at that rate."""
        charged = {rate: gross - self._discount_on(gross) for rate, gross in self._amounts_by_rate().items()}
        charged[max(charged)] += self.shipping
        return tuple(self._band(rate, charged[rate]) for rate in sorted(charged, reverse=True))

    @property
    def subtotal(self) -> Decimal:
        """Net of tax, after the discount and with shipping."""
        return sum((band.net for band in self.tax_bands), ZERO)

    @property
    def tax(self) -> Decimal:
        return sum((band.tax for band in self.tax_bands), ZERO)

    @property
    def rounding(self) -> Decimal:
        if self.round_to is None:
            return ZERO
        exact = self.subtotal + self.tax + self.untaxed_shipping
        return round_cents((exact / self.round_to).to_integral_value(ROUND_HALF_UP) * self.round_to - exact)

    @property
    def total(self) -> Decimal:
        if self.printed_total is not None:
            return round_cents(self.printed_total)
        return self.subtotal + self.tax + self.untaxed_shipping + self.rounding

    @property
    def amount_due(self) -> Decimal:
        return round_cents(self.total - self.prepaid - self.withheld)

    def _amounts_by_rate(self) -> dict[Decimal, Decimal]:
        amounts: dict[Decimal, Decimal] = defaultdict(Decimal)
        for item in self.items:
            amounts[item.tax_rate] += item.amount
        return amounts

    def _discount_on(self, amount: Decimal) -> Decimal:
        return round_cents(amount * self.discount_rate / 100)

    def _band(self, rate: Decimal, charged: Decimal) -> TaxBand:
        if self.prices_include_tax:
            tax = round_cents(charged * rate / (100 + rate))
            return TaxBand(rate, charged - tax, tax)
        return TaxBand(rate, charged, round_cents(charged * rate / 100))
