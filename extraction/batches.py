"""Notices a second bill in one file, even in another layout, by reading likely pages on their own."""

from collections.abc import Iterator

from extraction.document import Page
from extraction.fields.choice import fitted_weights
from extraction.fields.layout import Layout
from extraction.fields.printed import PrintedInvoice
from extraction.fields.titles import KINDS
from extraction.hints import Hints
from extraction.reading import Kind, Reading
from extraction.values.text import squash

_A_BILL_HAS = ("invoice_number", "invoice_date", "currency", "total")
_NAMES_A_BILL = (*KINDS, "invoice_number", "credit_number", "receipt_number")
_SURE_NUMBER = 0.8


def holds_another_bill(whole: Reading, layout: Layout, hints: Hints) -> bool:
    return len(layout.pages) > 1 and any(
        _is_another_bill(whole, PrintedInvoice((page,), Hints(hints.buyer), fitted_weights()).read())
        for page in _likely_pages(whole, layout)
    )


def _likely_pages(whole: Reading, layout: Layout) -> Iterator[Page]:
    """Those that name a bill and bear a date, but for the one with the number that is already known."""
    named = {cell.page.number for cell in layout.mentioning(*_NAMES_A_BILL)}
    dated = {cell.page.number for cell in layout.cells if cell.dates}
    number = whole.fields.get("invoice_number") if whole.kind is not Kind.OTHER else None
    numbers = (named & dated) - {number.page if number else None}
    return (page for page in layout.pages if page.number in numbers)


def _is_another_bill(whole: Reading, page: Reading) -> bool:
    """Whether a page is a complete bill with a number of its own."""
    if page.kind is Kind.OTHER or page.title not in KINDS or not all(map(page.value, _A_BILL_HAS)):
        return False
    is_its_receipt = page.title == "receipt" and _agree(whole, page, "total")
    is_the_same = whole.kind is not Kind.OTHER and (is_its_receipt or _agree(whole, page, "invoice_number"))
    return page.fields["invoice_number"].confidence >= _SURE_NUMBER and not is_the_same


def _agree(one: Reading, other: Reading, name: str) -> bool:
    return squash(one.value(name) or "") == squash(other.value(name) or "")
