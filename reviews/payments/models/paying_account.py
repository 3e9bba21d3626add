"""The company's own bank accounts, which payment runs are paid from."""

import re
from dataclasses import fields

import stdnum.us.rtn
from django.core.exceptions import ValidationError
from django.db import models

from reviews.core.text import is_valid_iban
from reviews.payments.formats import nacha, sepa
from reviews.payments.formats.bank_files import FORMATS
from reviews.payments.formats.transfers import Origin, PayeeAccount

_BIC = "[A-Z]{6}[A-Z2-9][A-NP-Z0-9]([A-Z0-9]{3})?"  # As in the schema of pain.001.001.03, the stricter one.
FORMAT_CHOICES = {name: each.label for name, each in FORMATS.items()}


class PayingAccount(models.Model):
    name = models.CharField(max_length=60, unique=True, help_text="What payers know it by.")
    format = models.CharField(max_length=10, choices=FORMAT_CHOICES)
    currency = models.CharField(max_length=3, help_text="Only invoices in this currency are paid from it.")
    holder_name = models.CharField(
        "account holder", max_length=140, blank=True, help_text="Your company, as the bank knows it."
    )
    is_active = models.BooleanField("in use", default=True)

    iban = models.CharField("IBAN", max_length=34, blank=True)
    bic = models.CharField("BIC", max_length=11, blank=True)
    town = models.CharField(max_length=35, blank=True, help_text="Of your company's address.")
    country = models.CharField(max_length=2, blank=True, help_text="Two letters, such as DE.")
    sepa_version = models.CharField(
        "file version",
        max_length=2,
        default="09",
        choices={"09": "pain.001.001.09", "03": "pain.001.001.03, for a bank that takes no newer"},
    )

    bank_name = models.CharField(max_length=23, blank=True)
    routing_number = models.CharField(max_length=9, blank=True)
    company_id = models.CharField(
        max_length=10, blank=True, help_text="From your bank: often 1 and then your EIN."
    )
    immediate_origin = models.CharField(
        max_length=10, blank=True, help_text="Only if your bank wants something other than the company id."
    )
    is_balanced = models.BooleanField(
        "add a balancing debit", default=False, help_text="Some banks want one, from the account below."
    )
    account_number = models.CharField(max_length=17, blank=True)
    uses_crlf = models.BooleanField("end lines with CR LF", default=True, help_text="Otherwise with LF.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        checks = {"sepa": self._sepa_checks, "nacha": self._nacha_checks}.get(self.format, dict)()
        if faults := {name: advice for name, (holds, advice) in checks.items() if not holds}:
            raise ValidationError(faults)

    @property
    def origin(self) -> Origin:
        account = PayeeAccount(self.holder_name, self.iban, self.routing_number, self.account_number)
        return Origin(account, **{each.name: getattr(self, each.name) for each in fields(Origin)[1:]})

    def _sepa_checks(self) -> dict[str, tuple[object, str]]:
        return {
            "holder_name": (sepa.spell(self.holder_name, sepa.MAX_NAME), "Enter the account holder's name."),
            "iban": (
                is_valid_iban(self.iban) and self.iban[:2] in sepa.COUNTRIES,
                "Enter a valid IBAN from a SEPA country.",
            ),
            "bic": (
                not self.bic or re.fullmatch(_BIC, self.bic),
                "Enter a valid BIC, of 8 or 11 characters.",
            ),
            "town": (sepa.spell(self.town, sepa.MAX_TOWN), "Enter a town: banks outside the EEA need it."),
            "country": (re.fullmatch("[A-Z]{2}", self.country), "Enter the country as two letters."),
        }

    def _nacha_checks(self) -> dict[str, tuple[object, str]]:
        return {
            "holder_name": (nacha.spell(self.holder_name, 16), "Enter the account holder's name."),
            "routing_number": (
                stdnum.us.rtn.is_valid(self.routing_number) and self.routing_number.isascii(),
                "A routing number has nine digits, the last of which checks the others.",
            ),
            "company_id": (
                re.fullmatch("[A-Z0-9]+", self.company_id),
                "Enter the id that your bank gave you.",
            ),
            "immediate_origin": (
                re.fullmatch("[A-Z0-9]{9,10}", self.immediate_origin or self.company_id),
                "It has 9 or 10 letters or digits, and a shorter company id cannot stand in for it.",
            ),
            "account_number": (
                re.fullmatch("[A-Z0-9]{4,}", self.account_number) or not self.is_balanced,
                "A balancing debit needs the account's number, of 4 to 17 letters or digits.",
            ),
        }
