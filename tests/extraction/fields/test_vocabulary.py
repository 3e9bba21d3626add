"""Labels are known despite spacing, punctuation and OCR slips."""

import pytest

from extraction.fields.vocabulary import concepts_of, find_mentions, find_misread_label
from extraction.values.text import fold


@pytest.mark.parametrize("text", ["P.O. Number", "PO number", "PONumber:", "Ihre Bestell-Nr.", "p o #"])
def test_a_phrase_is_known_whatever_its_spacing_and_punctuation(text):
    assert concepts_of(find_mentions(fold(text))) == {"po_number"}


def test_a_label_with_one_misread_letter_is_known():
    assert "invoice_number" in find_misread_label("involce number: 12").concepts
    assert find_misread_label("harbour tools") is None
