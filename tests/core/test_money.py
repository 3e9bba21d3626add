"""Amounts pass between decimals and minor units exactly, or not at all."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.core import money
from reviews.invoices.fields import InvoiceFields
from reviews.invoices.models import Invoice

seeded = settings(derandomize=True, deadline=None, database=None)
currencies = st.sampled_from(["EUR", "USD", "JPY", "KWD", "CLF", ""])
minor_units = st.integers(-(10**12) + 1, 10**12 - 1)
cents = st.decimals(0, 10**9, places=2)


@pytest.mark.parametrize(
    ("amount", "currency", "minor", "shown"),
    [
        ("1190.5", "EUR", 119_050, "1,190.50 EUR"),
        ("1190", "JPY", 1190, "1,190 JPY"),
        ("1.005", "KWD", 1005, "1.005 KWD"),
        ("999999999999.99", "USD", 99_999_999_999_999, "999,999,999,999.99 USD"),
    ],
)
def test_each_currency_has_its_own_decimals(amount, currency, minor, shown):
    assert (money.to_minor(Decimal(amount), currency), money.show(Decimal(amount), currency)) == (
        minor,
        shown,
    )


@seeded
@given(minor_units, currencies)
def test_minor_units_survive_the_round_trip(minor, currency):
    assert money.to_minor(money.from_minor(minor, currency), currency) == minor


@seeded
@given(st.decimals() | cents, currencies)
def test_any_decimal_is_stored_exactly_or_refused(amount, currency):
    if money.fits(amount, currency):
        minor = money.to_minor(amount, currency)
        assert (money.from_minor(minor, currency), abs(minor) < 2**63) == (amount, True)
    else:
        with pytest.raises(ValueError, match="cannot be expressed"):
            money.to_minor(amount, currency)


@seeded
@given(cents, st.none() | st.decimals(-(10**9), 10**9, places=2))
def test_the_amount_to_pay_is_between_nothing_and_the_total(total, amount_due):
    invoice = Invoice()
    invoice.details = details = InvoiceFields(currency="EUR", total=total, amount_due=amount_due)
    assert invoice.details == details
    assert 0 <= invoice.amount_to_pay <= total
