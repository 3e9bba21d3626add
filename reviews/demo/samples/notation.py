"""Formats amounts, quantities, dates and account numbers in a style."""

from datetime import date
from decimal import Decimal

from babel import Locale
from babel.dates import format_date
from babel.numbers import format_decimal, get_currency_symbol
from stdnum import iban

from reviews.demo.samples.countries import country_of
from reviews.demo.samples.style import Style

INDIAN = "1,23,456.78"
ORDINAL_ENDINGS = {"one": "st", "two": "nd", "few": "rd"}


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
        self._dash_for_cents = style.language in ("de", "nl", "cs", "da", "nb") and style.has_quirk(
            "dash", 0.1
        )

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
        places = self._style.pick("quantity places", ("", "", "", ".2", ".2", ".3"))
        if self._style.tidy or value != round(value, 2):
            places = ""
        return f"{value.normalize():{places}f}".translate(self._marks)

    def percent(self, rate: Decimal) -> str:
        places = ".2" if self._style.has_quirk("rate places", 0.25) and rate == round(rate, 2) else ""
        gap = "" if self._style.language == "en" else self._style.pick("percent gap", (" ", ""))
        return f"{rate.normalize():{places}f}{gap}%".translate(self._marks)

    def day(self, value: date) -> str:
        pattern = self._style.date_format
        if pattern == "ordinal":
            ending = ORDINAL_ENDINGS.get(Locale("en").ordinal_form(value.day), "th")
            pattern = f"MMMM d'{ending}', y" if self._style.country == "US" else f"d'{ending}' MMMM y"
        written = " ".join(format_date(value, pattern, locale=self._style.locale).split())
        return written.upper() if self._style.has_quirk("capital months", 0.08) else written

    def account(self, number: str) -> str:
        return iban.compact(number) if self._style.has_quirk("compact iban", 0.3) else iban.format(number)

    def _digits(self, value: Decimal) -> str:
        digits = format_decimal(abs(value), f"{self._grouping}.00##", locale="en").translate(self._marks)
        if self._dash_for_cents and value == int(value) != 0:
            return f"{digits[:-2]}-"
        if value == int(value) and self._style.has_quirk("no zero cents", 0.06):
            return digits[:-3]
        return digits

    def _signed(self, value: Decimal, written: str) -> str:
        if value >= 0:
            return written
        forms = (
            ("-{}", "-{}", "({})", "{} CR") if self._style.language == "en" else ("-{}", "-{}", "{}-", "−{}")
        )
        return ("-{}" if self._style.tidy else self._style.pick("minus", forms)).format(written)
