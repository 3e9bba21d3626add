"""Proposes candidates for the supplier's IBAN and tax number, told from the customer's by position."""

import re
from collections.abc import Iterator

from extraction.fields.cells import Cell, Span
from extraction.fields.choice import Candidate, to_clues
from extraction.fields.labels import label_clues, labels_of
from extraction.fields.layout import Layout
from extraction.fields.parties.addresses import is_address_line
from extraction.fields.parties.blocks import PartyBlocks
from extraction.hints import Buyer
from extraction.values.identifiers import FoundIdentifier, compact, find_ibans, find_vat_numbers
from extraction.values.text import squash

_TAX_NUMBER = re.compile(
    r"(?<![0-9])(?:(?<![A-Za-z])[A-Z]{1,5}[ -]?)?"  # Any letters, as in CHE-123 or B123.
    r"[0-9](?:[0-9A-Z]|[./-](?=[0-9A-Z])| (?=[0-9]{2}|[A-Z]{2}[0-9]{4}\b))+(?![a-z])"
)
_TAX_LABELS = frozenset({"tax_id", "company_id", "buyer_tax_id", "tax"})
_SHORTEST_TAX_NUMBER = 7


def iban_candidates(layout: Layout, parties: PartyBlocks, buyer: Buyer) -> list[Candidate]:
    candidates = [
        _iban_candidate(Span(cell, found.start, min(found.end, len(cell.text))), found, parties)
        for cell in layout.cells
        for found in _ibans_in(cell)
    ]
    in_codes = [iban for code in layout.codes if (iban := code.values.get("iban"))]
    for candidate in candidates:
        candidate.clues |= to_clues(in_code=candidate.value in in_codes, first=candidate is candidates[0])
    if not any("debited" in candidate.clues for candidate in candidates):
        for candidate in filter(_follows_debit_notice, candidates):
            candidate.doubt = "This IBAN may be your own account, from which the amount is collected."
    candidates += [Candidate(iban, to_clues(in_code=True, checksum=True), source="code") for iban in in_codes]
    own = set(map(compact, buyer.ibans))
    return [candidate for candidate in candidates if candidate.value not in own]


def tax_id_candidates(
    layout: Layout, parties: PartyBlocks, supplier: Candidate | None, iban: str | None, buyer: Buyer
) -> list[Candidate]:
    candidates: list[Candidate] = []
    for cell in (*layout.cells, *layout.asides):
        for span, found in _tax_numbers(cell):
            labels = labels_of(span)
            clues = to_clues(
                vat_format=found,
                checksum=found and found.valid,
                country_of_iban=found and iban and iban[:2] == found.value[:2],
                footer=cell.depth > 0.85 or cell in layout.asides,
                first=not candidates,
            )
            clues |= label_clues(labels) | _side_clues(cell, parties) | _owner_clues(span, parties, supplier)
            value = found.value if found else compact(span.text)
            candidates.append(Candidate(value, clues, span, labels[0].text if labels else ""))
    customers = {c.value for c in candidates if c.clues.keys() & {"label:buyer_tax_id", "under:buyer"}}
    for candidate in candidates:
        candidate.clues |= to_clues(also_customers=candidate.value in customers)
    return [candidate for candidate in candidates if not _is_same_tax_id(candidate.value, buyer.tax_id)]


def _follows_debit_notice(iban: Candidate) -> bool:
    if not iban.span or iban.clues.keys() & {"footer", "in_code"}:
        return False
    return any("direct_debit" in line.concepts for line in iban.span.cell.lines_over(5))


def _owner_clues(span: Span, parties: PartyBlocks, supplier: Candidate | None) -> dict[str, float]:
    """Whose name heads the lines that the number, or its label, stands among."""
    if not supplier:
        return {}
    cell = span.cell
    has_label_beside = cell.before is not None and not span.start and not cell.before.has_digit
    block = parties.block(cell.before if cell.before and has_label_beside else cell)
    if any(supplier.key in squash(line.text) for line in block):
        return {"with_supplier": 1.0}
    opens_with_a_name = not block[0].has_digit and block[0].concepts <= {"legal_form", "trade"}
    return to_clues(
        with_another_company=cell.depth < 0.5 and opens_with_a_name and any(map(is_address_line, block))
    )


def _is_same_tax_id(one: str, other: str) -> bool:
    """With or without the country's prefix."""
    shorter, longer = sorted((compact(one), compact(other)), key=len)
    return len(shorter) >= _SHORTEST_TAX_NUMBER and shorter in longer


def _ibans_in(cell: Cell) -> Iterator[FoundIdentifier]:
    if not cell.has_digit:
        return
    found = list(find_ibans(cell.text))
    if cell.is_scanned and not any(iban.valid for iban in found):
        found = [iban for iban in find_ibans(_fix_ocr_slips(cell.text)) if iban.valid] or found
    if not any(iban.valid for iban in found) and re.search(r"[A-Z]{2} ?[0-9]{2}\b", cell.text):
        # An IBAN may wrap onto the next line, or be set in groups so far apart that they are cells.
        groups = [other.text for other in cell.row() if other.left > cell.left]
        for rest in (cell.below.text if cell.below else "", " ".join(groups)):
            if whole := [
                i for i in find_ibans(f"{cell.text} {rest}") if i.valid and i.start < len(cell.text)
            ]:
                found = whole
    yield from found


def _fix_ocr_slips(text: str) -> str:
    """Undo OCR's usual slips in an IBAN. Only the check digits can say whether that was right."""
    return re.sub(r"(?<=[0-9])O|O(?=[0-9])", "0", re.sub(r"\bG8(?=[0-9]{2})", "GB", text))


def _iban_candidate(span: Span, found: FoundIdentifier, parties: PartyBlocks) -> Candidate:
    cell, labels = span.cell, labels_of(span)
    on_its_line = [near for near in (cell, cell.before) if near]
    around = [near for near in (cell.close_above(), cell.close_below()) if near]
    clues = to_clues(
        checksum=found.valid,
        misread=not found.valid and span.ocr_score is not None,
        debited=any("direct_debit" in near.concepts for near in on_its_line),
        debit_nearby=any("direct_debit" in near.concepts for near in around),
        bank_nearby=any(
            near.concepts & {"bank", "payee"} or "BIC" in near.text for near in on_its_line + around
        ),
        footer=cell.depth > 0.85,
    )
    clues |= label_clues(labels) | _side_clues(cell, parties)
    doubt = "The IBAN fails its check digits, so it may have been misread." if "misread" in clues else ""
    return Candidate(found.value, clues, span, labels[0].text if labels else "", doubt=doubt)


def _tax_numbers(cell: Cell) -> Iterator[tuple[Span, FoundIdentifier | None]]:
    if not cell.has_digit:
        return
    with_prefix = list(find_vat_numbers(cell.text))
    yield from ((Span(cell, found.start, found.end), found) for found in with_prefix)
    if not any(other and other.concepts & _TAX_LABELS for other in (cell, cell.before, cell.above)):
        return
    taken = [found[:2] for found in with_prefix] + [found[:2] for found in cell.dates]
    label_ends = [found.end for found in cell.mentions if found.concepts & _TAX_LABELS]
    for match in _TAX_NUMBER.finditer(cell.text):
        start = next((end for end in label_ends if match.start() < end < match.end()), match.start())
        span = Span(cell, start, match.end())
        overlaps = any(start < span.end and span.start < end for start, end in taken)
        is_amount = re.match(r",\d", cell.text[span.end :]) or re.fullmatch(r"[\d ]+\.\d\d", span.text)
        if _SHORTEST_TAX_NUMBER <= len(compact(span.text)) <= 17 and not overlaps and not is_amount:
            yield span, None


def _side_clues(cell: Cell, parties: PartyBlocks) -> dict[str, float]:
    side = parties.side(cell)
    return {f"under:{side.party}": 1.0} if side else {}
