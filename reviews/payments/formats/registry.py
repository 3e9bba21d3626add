"""The list of bank file formats. Forms, pages, the API and the command all read it."""

from pkgutil import resolve_name

from reviews.payments.formats.base import BankFormat

_INSTALLED = [
    "reviews.payments.formats.sepa.Sepa",
    "reviews.payments.formats.nacha.Nacha",
    "reviews.payments.formats.plain_csv.PlainCsv",
]

BANK_FORMATS: dict[str, type[BankFormat]] = {each.name: each for each in map(resolve_name, _INSTALLED)}


def bank_format_choices() -> dict[str, str]:
    """The models take their choices from this function, so a new format needs no migration."""
    return {name: each.label for name, each in BANK_FORMATS.items()}
