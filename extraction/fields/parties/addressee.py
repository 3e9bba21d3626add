"""The company that a printed invoice is made out to."""

from extraction.fields.layout import Layout
from extraction.fields.parties.blocks import ADDRESSEE, Parties, after_heading
from extraction.fields.parties.names import name_key
from extraction.hints import Buyer
from extraction.values.text import squash


def find_addressee(layout: Layout, parties: Parties, buyer: Buyer, supplier_name: str) -> str:
    """Only a name with a legal form at the head of the customer's block: a person may well be one of ours."""
    text = squash("".join(cell.text for cell in layout.cells))
    if any(mark and mark in text for mark in (name_key(buyer.name), squash(buyer.tax_id))):
        return ""
    for cell in layout.cells:
        side, name = parties.side(cell), cell.text[after_heading(cell) :].strip()
        heads_the_block = side is not None and side.party in ("buyer", ADDRESSEE) and side.line == 0
        if heads_the_block and "legal_form" in cell.concepts and name_key(name) != name_key(supplier_name):
            return name
    return ""
