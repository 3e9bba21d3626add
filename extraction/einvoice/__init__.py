"""E-invoices in UBL and CII, read exactly and compared with the page that carries them."""

from extraction.einvoice.comparison import merge
from extraction.einvoice.payment_terms import with_page
from extraction.einvoice.reader import read_einvoice

__all__ = ["merge", "read_einvoice", "with_page"]
