"""A bill of any kind, with the discounts, charges and deductions that the demo's bills never have."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from reviews.demo.samples.bill import PAYABLE_KINDS, ZERO, Bill, TaxBand, round_cents

OTHER_KINDS = "quote order pro_forma statement reminder remittance_advice delivery_note letter".split()


@dataclass(frozen=True)
class TrainingBill(Bill):
    KINDS = (*PAYABLE_KINDS, *OTHER_KINDS, "other")  # "other" is drawn as a quote.

    prepaid: Decimal = ZERO
    discount_rate: Decimal = ZERO
    shipping: Decimal = ZERO
    prices_include_tax: bool = False
    round_to: Decimal | None = None
    previous_balance: Decimal = ZERO  # Owed on earlier invoices, so never part of the amount due.
    early_discount_rate: Decimal = ZERO
    direct_debit: bool = False
    withheld: Decimal = ZERO  # A retention or commission, taken off after the total.
    untaxed_shipping: Decimal = ZERO  # Added after tax, so outside the subtotal.

    @property
    def items_total(self) -> Decimal:
        return sum((item.amount for item in self.items), ZERO)

    @property
    def discount(self) -> Decimal:
        return sum(map(self._discount_on, super()._charges_by_rate().values()), ZERO)

    @property
    def rounding(self) -> Decimal:
        if self.round_to is None:
            return ZERO
        exact = self.subtotal + self.tax + self.untaxed_shipping
        return round_cents((exact / self.round_to).to_integral_value(ROUND_HALF_UP) * self.round_to - exact)

    @property
    def added_after_tax(self) -> Decimal:
        return self.untaxed_shipping + self.rounding

    @property
    def amount_due(self) -> Decimal:
        return round_cents(self.total - self.prepaid - self.withheld)

    @property
    def asks_for_transfer(self) -> bool:
        return super().asks_for_transfer and not self.direct_debit

    def _charges_by_rate(self) -> dict[Decimal, Decimal]:
        """After the discount, and with shipping at the highest rate."""
        amounts = super()._charges_by_rate()
        charged = {rate: amount - self._discount_on(amount) for rate, amount in amounts.items()}
        charged[max(charged)] += self.shipping
        return charged

    def _discount_on(self, amount: Decimal) -> Decimal:
        return round_cents(amount * self.discount_rate / 100)

    def _band(self, rate: Decimal, charged: Decimal) -> TaxBand:
        if self.prices_include_tax:
            tax = round_cents(charged * rate / (100 + rate))
            return TaxBand(rate, charged - tax, tax)
        return super()._band(rate, charged)
