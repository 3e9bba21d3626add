"""Builds the fingerprints that identify a supplier even when its name is misread or only in a logo."""

from collections.abc import Iterator, Mapping
from hashlib import sha256

from extraction.fields.cells import Cell
from extraction.fields.choice import SURE
from extraction.fields.layout import Layout
from extraction.fields.parties.addresses import is_address
from extraction.fields.parties.blocks import PartyBlocks
from extraction.fields.parties.names import find_domains, find_handles, handle_similarity
from extraction.hints import Buyer
from extraction.reading import Field
from extraction.values.text import count_letters, squash

_MOST_DOMAINS = 2
_CONSTANT = frozenset({"phone", "tax_id", "company_id", "iban", "street"})
_CHANGING = frozenset("invoice invoice_number number reference po_number order_number noise total".split())


def find_fingerprints(
    layout: Layout, parties: PartyBlocks, fields: Mapping[str, Field], buyer: Buyer
) -> tuple[str, ...]:
    sure = {name: field.value for name, field in fields.items() if field.confidence >= SURE}
    marks = [
        f"{mark}:{sure[name]}"
        for mark, name in (("tax", "supplier_tax_id"), ("iban", "iban"))
        if name in sure
    ]
    first_page = [cell for cell in layout.cells if cell.page is layout.first_page]
    cells = [cell for cell in first_page if not parties.is_customers(cell)]
    domains = _domain_fingerprints(cells, sure.get("supplier_name", ""), buyer)
    marks += list(dict.fromkeys(domains))[:_MOST_DOMAINS]
    return (*marks, *_letterhead_fingerprint(cells, parties, knows_customer=len(cells) < len(first_page)))


def _domain_fingerprints(cells: list[Cell], supplier: str, buyer: Buyer) -> Iterator[str]:
    """Only domains that resemble the supplier's name: any other may be its software's or its customer's."""
    for cell in cells:
        for domain in find_domains(cell.folded):
            handles = find_handles(f"@{domain}")
            if any(handle_similarity(supplier, h) > handle_similarity(buyer.name, h) for h in handles):
                yield f"domain:{domain}"


def _letterhead_fingerprint(
    cells: list[Cell], parties: PartyBlocks, *, knows_customer: bool
) -> Iterator[str]:
    """A digest of the addresses and numbers that stand on every invoice from one sender."""
    lines = [cell for cell in cells if _is_on_every_invoice(cell, parties)]
    blocks = {parties.block(cell)[0] for cell in lines}
    # A lone address might be the customer's, and so the same on every supplier's invoice.
    if len(blocks) > (0 if knows_customer else 1):
        digest = sha256(" ".join(sorted({squash(cell.text) for cell in lines})).encode())
        yield f"letterhead:{digest.hexdigest()[:16]}"


def _is_on_every_invoice(cell: Cell, parties: PartyBlocks) -> bool:
    is_head_or_foot = cell.depth < 0.3 or cell.depth > 0.88
    if not is_head_or_foot or not cell.has_digit or cell.dates or cell.concepts & _CHANGING:
        return False
    in_table = sum(other.has_digit and len(other.text) < 12 for other in cell.row()) > 1
    is_wordy = count_letters(cell.text) > 4 and " " in cell.text and ":" not in cell.text
    return not in_table and bool(
        cell.concepts & _CONSTANT or (is_wordy and is_address(cell.text) and len(parties.block(cell)) > 1)
    )
