"""Formats amounts, quantities, dates and account numbers in a style."""

from datetime import date
from decimal import Decimal

from babel.dates import format_date
from babel.numbers import format_decimal, get_currency_symbol
from stdnum import iban

from reviews.demo.samples.countries import country_of
from reviews.demo.samples.style import Style

INDIAN = "1,23,456.78"


class Notation:
    def __init__(self, style: Style, currency: str) -> None:
        self._style = style
        self._currency = currency
        self._country = country_of(style.locale)
        example = style.amount_format or self._country.amount_formats[0]
        self._grouping = "#,##,##0" if example == INDIAN else "#,##0"
        self._decimal_mark = example[-3]
        group_mark = "" if example[1].isdigit() else example[1]
        self._marks = str.maketrans({",": group_mark, ".": self._decimal_mark})

    @property
    def sign(self) -> str:
        """The currency as this style names it."""
        if self._style.currency_mark != "symbol":
            return self._currency
        if self._currency == self._country.currency:
            return self._style.pick("symbol", self._country.symbols[: 1 if self._style.tidy else None])
        return get_currency_symbol(self._currency, locale="en_GB")

    def amount(self, value: Decimal) -> str:
        return self._signed(value, self._digits(value))

    def money(self, value: Decimal) -> str:
        if self._style.currency_mark == "none":
            return self.amount(value)
        sign, digits = self.sign, self._digits(value)
        if self._country.symbol_first == self._style.has_quirk("currency on the other side", 0.15):
            gap = "" if len(sign) == 1 and self._style.has_quirk("tight symbol", 0.2) else " "
            return self._signed(value, f"{digits}{gap}{sign}")
        tight = self._style.language == "en" and not sign[-1].isalpha()
        return self._signed(value, f"{sign}{'' if tight else ' '}{digits}")

    def quantity(self, value: Decimal) -> str:
        return f"{value.normalize():f}".translate(self._marks)

    def percent(self, rate: Decimal) -> str:
        places = ".2" if self._style.has_quirk("rate places", 0.25) and rate == round(rate, 2) else ""
        gap = "" if self._style.language == "en" else self._style.pick("percent gap", (" ", ""))
        return f"{rate.normalize():{places}f}{gap}%".translate(self._marks)

    def day(self, value: date) -> str:
        written = " ".join(format_date(value, self._date_pattern(value), locale=self._style.locale).split())
        return written.upper() if self._style.has_quirk("capital months", 0.08) else written

    def account(self, number: str) -> str:
        return iban.compact(number) if self._style.has_quirk("compact iban", 0.3) else iban.format(number)

    def _date_pattern(self, value: date) -> str:
        return self._style.date_format

    def _digits(self, value: Decimal) -> str:
        return format_decimal(abs(value), f"{self._grouping}.00##", locale="en").translate(self._marks)

    def _signed(self, value: Decimal, written: str) -> str:
        return written if value >= 0 else f"-{written}"
