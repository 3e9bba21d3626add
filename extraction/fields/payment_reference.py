"""Finds the reference that the supplier asks to be quoted with the payment."""

import re

from extraction.fields.cells import Cell
from extraction.fields.layout import Layout
from extraction.values.identifiers import find_structured_reference

# One word with a digit in it, or groups of digits.
_VALUE = re.compile(r"[\s:.#]*((?=\S*\d)[\w./-]{3,35}|\d[\d ]{2,40}\d)\.?")


def find_payment_reference(layout: Layout) -> str:
    """Empty unless certain: a wrong reference is worse than the invoice number in its place."""
    if coded := next((code.reference for code in layout.codes if code.reference), ""):
        return coded
    checked = {found.text for cell in layout.cells if (found := find_structured_reference(cell.text))}
    labelled = {value for cell in layout.mentioning("payment_reference") if (value := _labelled_in(cell))}
    references = checked or labelled
    return references.pop() if len(references) == 1 else ""


def _labelled_in(cell: Cell) -> str:
    label = cell.opens_with({"payment_reference"})
    if not label or cell.is_scanned:  # Nothing would show a misread digit.
        return ""
    rest = cell.text[label.end :]
    match = _VALUE.fullmatch(rest if rest.strip(" :.#") or not cell.after else cell.after.text)
    return match[1] if match else ""
