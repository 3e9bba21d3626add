"""Documents that score well and still need a person."""

from dataclasses import replace

import pytest

from extraction.hints import Hints
from extraction.reader import reread
from extraction.reading import Kind
from reviews.rules.doubts import Thresholds, is_confident
from tests.extraction.sketches import TOTALS, invoice, read_sketch

HEADING = "Invoice No: 1042\nDate: 14 March 2026"
DOUBTFUL = {
    "unknown heading": {"title": "^Renewal Notice"},
    "draft": {"title": "^Invoice - DRAFT"},
    "cancelled": {"heading": f"{HEADING}\nStatus: Cancelled"},
    "chasing letter": {"title": "", "foot": "Our records show that this invoice is still unpaid."},
    "self-billed": {"title": "^Self-Billing Invoice"},
    "agent": {"foot": "Issued in the name and on behalf of Reed Farms"},
    "part of a number": {"heading": "Invoice No: 2026:1042\nDate: 14 March 2026"},
    "more after the total": {"totals": f"{TOTALS}\n{'':25}{'Courier':28}10.00\n{'':25}{'All in':28}£130.00"},
    "two currencies": {"totals": f"{TOTALS}\n{'':25}{'Total':28}€140.00"},
}


def test_a_plain_invoice_needs_no_review():
    assert is_confident(read_sketch(invoice()), Thresholds())


@pytest.mark.parametrize("parts", DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_look_alike_goes_to_review(parts):
    assert not is_confident(read_sketch(invoice(**parts)), Thresholds())


@pytest.mark.parametrize(
    "parts",
    [
        {"title": "^Retourengutschrift"},
        {"heading": f"{HEADING}\nDocument type: Credit note"},
        {"totals": TOTALS.replace("£120.00", "£(120.00)")},
    ],
)
def test_a_credit_note_is_known_without_its_usual_title(parts):
    assert read_sketch(invoice(**parts)).kind is Kind.CREDIT_NOTE


def test_a_document_that_was_read_only_in_part_goes_to_review():
    reading = reread(replace(read_sketch(invoice()), page_count=30), Hints())
    assert not is_confident(reading, Thresholds())
    assert reading.kind_reason == "Only 1 of its 30 pages were read."
