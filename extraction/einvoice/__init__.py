"""E-invoices in UBL and CII, read exactly and compared with the page that carries them."""

from extraction.einvoice.comparison import merge
from extraction.einvoice.reader import read_einvoice
from extraction.einvoice.statements import with_page

__all__ = ["merge", "read_einvoice", "with_page"]
