"""Reads e-invoices in UBL and CII, and compares them with the PDF that carries them."""

from extraction.einvoice.comparison import merge
from extraction.einvoice.payment_terms import add_page_terms
from extraction.einvoice.reader import read_einvoice

__all__ = ["add_page_terms", "merge", "read_einvoice"]
