"""The list of ledger file formats."""

from pkgutil import resolve_name

from reviews.ledger.formats.base import ExportOptions, LedgerFormat

_INSTALLED = [
    "reviews.ledger.formats.xero.Xero",
    "reviews.ledger.formats.quickbooks.QuickBooks",
    "reviews.ledger.formats.general.GeneralCsv",
    "reviews.ledger.formats.general.GeneralXlsx",
]

LEDGER_FORMATS: dict[str, type[LedgerFormat]] = {each.name: each for each in map(resolve_name, _INSTALLED)}


def get_ledger_format(options: ExportOptions) -> LedgerFormat:
    return LEDGER_FORMATS[options.format](options)
