"""Layouts of the kinds that billing systems print, none of which the weights were fitted on."""

from pathlib import Path

import pytest

from extraction.reading import Kind
from tests.extraction.sketches import read_sketch

KEY_FIELDS = ("supplier_name", "invoice_number", "invoice_date", "currency", "total")


def layouts():
    for entry in Path(__file__).with_name("layouts.txt").read_text(encoding="utf-8").split("\n=== ")[1:]:
        heading, sketch = entry.split("\n", 1)
        name, *answers = heading.split(" | ")
        expected = dict(zip(KEY_FIELDS, answers[:5], strict=True)) | dict(
            pair.split("=") for pair in answers[5:]
        )
        yield pytest.param(sketch, expected, id=name)


@pytest.mark.parametrize(("sketch", "expected"), list(layouts()))
def test_a_layout_is_read_without_a_template(sketch, expected):
    reading = read_sketch(sketch)
    assert {name: reading.value(name) for name in expected} == expected
    assert reading.kind is Kind.INVOICE
