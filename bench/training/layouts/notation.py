"""The less usual ways to write quantities, dates, whole amounts and negative amounts."""

from datetime import date
from decimal import Decimal

from babel import Locale

from reviews.demo.samples.notation import Notation

ORDINAL_ENDINGS = {"one": "st", "two": "nd", "few": "rd"}
DASH_LANGUAGES = ("de", "nl", "cs", "da", "nb")  # These may write 12,00 as 12,-.
ENGLISH_NEGATIVES = ("-{}", "-{}", "({})", "{} CR")
OTHER_NEGATIVES = ("-{}", "-{}", "{}-", "−{}")


class TrainingNotation(Notation):
    def quantity(self, value: Decimal) -> str:
        if self._style.tidy or value != round(value, 2):
            return super().quantity(value)
        places = self._style.pick("quantity places", ("", "", "", ".2", ".2", ".3"))
        return f"{value.normalize():{places}f}".translate(self._marks)

    def _date_pattern(self, value: date) -> str:
        if self._style.date_format != "ordinal":
            return super()._date_pattern(value)
        ending = ORDINAL_ENDINGS.get(Locale("en").ordinal_form(value.day), "th")
        return f"MMMM d'{ending}', y" if self._style.country == "US" else f"d'{ending}' MMMM y"

    def _digits(self, value: Decimal) -> str:
        digits, style = super()._digits(value), self._style
        if value != int(value):
            return digits
        if value and style.language in DASH_LANGUAGES and style.has_quirk("dash", 0.1):
            return f"{digits[:-2]}-"
        return digits[:-3] if style.has_quirk("no zero cents", 0.06) else digits

    def _signed(self, value: Decimal, written: str) -> str:
        if value >= 0 or self._style.tidy:
            return super()._signed(value, written)
        forms = ENGLISH_NEGATIVES if self._style.language == "en" else OTHER_NEGATIVES
        return self._style.pick("minus", forms).format(written)
