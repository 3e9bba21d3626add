"""Proposes the names in one cell as candidates, with clues from their wording and position."""

import re
from collections.abc import Iterator

from extraction.fields.cells import Cell, Span
from extraction.fields.choice import Candidate, to_clues
from extraction.fields.labels import TITLES
from extraction.fields.layout import Layout
from extraction.fields.parties.addresses import is_address, is_address_line
from extraction.fields.parties.blocks import HEADINGS, PartyBlocks, PartyLine, after_heading
from extraction.fields.parties.name_spans import (
    EDGES,
    ends_with_legal_form,
    legal_form_in,
    name_continuation,
    possible_names,
    share_of_labels,
)
from extraction.fields.parties.names import WEB_ADDRESS, name_key
from extraction.fields.vocabulary import concepts_of
from extraction.values.text import count_letters

_PHONE = re.compile(r"[+(]\d[\d ().-]{8,}|(?:\d{3}[.-]){1,2}\d{4}")
_TELLING_WORDS = frozenset({"bank", "street", "prose", "salutation", "contact", "trade"})
_REGISTRATION = frozenset({"tax_id", "company_id", "iban"})


def name_candidates(cell: Cell, layout: Layout, parties: PartyBlocks) -> Iterator[Candidate]:
    is_payee = parties.side(cell) == PartyLine("payee", 0)
    for span in possible_names(cell):
        clues = _wording_clues(span) | _line_clues(span, is_payee=is_payee) | _page_clues(cell, layout)
        clues |= _clues_above(cell, parties) | _clues_below(cell, parties)
        if below := name_continuation(span, layout):
            name = f"{span.text} {below.text}"
            joined = to_clues(two_lines=True, legal_form="legal_form" in below.concepts)
            yield Candidate(name, clues | _clues_below(below, parties) | joined, span, key=name_key(name))
            clues["continues"] = 1.0
        yield Candidate(span.text, clues, span, doubt=_name_doubt(clues), key=name_key(span.text))


def _name_doubt(clues: dict[str, float]) -> str:
    if "broken" in clues:
        return "The supplier's name seems to be cut short."
    if clues.keys() & {"short", "address"} and "legal_form" not in clues:
        return "This does not read like a whole supplier name."
    return "This reads more like a sentence than a name." if clues.get("many_words", 0) > 1.5 else ""


def _wording_clues(span: Span) -> dict[str, float]:
    words, concepts, form = span.text.split(), concepts_of(span.mentions), legal_form_in(span)
    letters = count_letters(span.text)
    is_a_company = form and form.end >= span.end - 1 and len(words) < 5 and all(w[0].isupper() for w in words)
    telling = _TELLING_WORDS - {"prose"} if is_a_company else _TELLING_WORDS
    return {f"word:{concept}": 1.0 for concept in concepts & telling} | to_clues(
        legal_form=form and ends_with_legal_form(span, form),
        known_words=share_of_labels(span),
        only_generic=sum(found.end - found.start for found in span.mentions) >= letters,
        title_word=concepts & TITLES and not form and "trade" not in concepts,
        digits=re.search(r"\d", span.text),
        address=is_address(span.text) and (len(words) > 2 or "trade" not in concepts),
        lower_case=sum(word.islower() and len(word) > 3 and "." not in word for word in words) / len(words),
        one_word=len(words) == 1,
        short=letters < 4,
        many_words=max(len(words) - 4, 0) / 2,
        brackets=re.search(r"[()]", span.text) and not (form and form.end == span.end),
    )


def _line_clues(span: Span, *, is_payee: bool) -> dict[str, float]:
    cell, rest = span.cell, span.cell.text[span.end :]
    opens, prompt = span.start <= after_heading(cell) + 2, _prompt_concepts(span)
    close_after = cell.after if cell.after and cell.after.left - cell.right < 3 * cell.after.height else None
    following = rest or (close_after.text if close_after else "")
    is_complete = not rest.strip(EDGES + ".") or legal_form_in(span) or "invoice" in cell.concepts
    clues = to_clues(
        sender_line=opens
        and len(following) > 12
        and is_address(following)
        and not re.search(r"\d", span.text)
        and not cell.opens_with({"street"}),
        broken=close_after
        and close_after.left - cell.right < 1.5 * cell.height
        and close_after.text[0].islower(),
        before_title=any(
            found.start == span.end + 1 and "invoice" in found.concepts for found in cell.mentions
        ),
        registration_after=opens
        and legal_form_in(span)
        and any(found.start > span.end and found.concepts & _REGISTRATION for found in cell.mentions),
        later_part=not opens and prompt is None,
        cut_short=not is_complete and not re.search(r"\d|@", rest),
    )
    if prompt is not None:
        clues |= to_clues(
            named="name" in prompt, payee="payee" in prompt, other_prompt=not prompt & (HEADINGS | {"name"})
        )
        clues |= {"first_under:buyer": 1.0} if "buyer" in prompt and not is_payee else {}
    return clues


def _prompt_concepts(span: Span) -> frozenset[str] | None:
    """What the words that introduce the name mean, if any do."""
    cell, end = span.cell, span.start
    if not end and (before := cell.before) and not before.has_digit:
        cell, end = before, len(before.text)
    last = next((found for found in reversed(cell.mentions) if 0 <= end - found.end < 4), None)
    concepts = last.concepts if last else frozenset()
    is_inline = cell is span.cell
    introduces = (
        cell.text[:end].rstrip().endswith(":")
        or concepts & {"contact", "name"}
        or (is_inline and "payee" in concepts)
    )
    is_near = is_inline or span.cell.left - cell.right < 0.35 * cell.page.width
    return concepts if introduces and is_near else None


def _page_clues(cell: Cell, layout: Layout) -> dict[str, float]:
    row = list(cell.row())
    return to_clues(
        prominent=layout.prominence(cell),
        bold=cell.bold,
        top=cell.page is layout.first_page and max(1 - cell.depth / 0.3, 0.0),
        footer=cell.depth > 0.85,
        later_page=cell.page is not layout.first_page,
        table_row=sum(other.has_digit and len(other.text) < 14 for other in row) > 1,
        column_heading=sum("column" in other.concepts and len(other.words) < 4 for other in row) > 1,
    )


def _clues_above(cell: Cell, parties: PartyBlocks) -> dict[str, float]:
    block, side, above = parties.block(cell), parties.side(cell), cell.close_above(5)
    index = block.index(cell)
    over = [line for line in block[:index] if not _is_a_caption(line) and line.size > 0.75 * cell.size]
    clues = to_clues(
        opens_block=not over,
        address_above=any(map(is_address_line, over)),
        after_salutation=any("salutation" in line.concepts for line in block[: index + 3]),
        signs_off=above and "sign_off" in above.concepts,
    )
    if side and "payee" not in cell.concepts:
        clues[f"{'first_under' if side.line == 0 else 'under'}:{side.party}"] = 1.0
    return clues


def _is_a_caption(cell: Cell) -> bool:
    return len(cell.words) < 5 and cell.opens_with(HEADINGS | TITLES) is not None


def _clues_below(cell: Cell, parties: PartyBlocks) -> dict[str, float]:
    block = parties.block(cell)
    under = block[block.index(cell) + 1 :]
    if not under and (below := cell.close_below(2.5)):
        under = parties.block(below)
    has_address = any(map(is_address_line, under[:4]))
    has_contact = any(map(_is_a_contact_line, under))
    return to_clues(
        address_next=has_address and is_address_line(under[0]),
        address_below=has_address,
        contact_below=has_contact,
        registration_below=any(line.concepts & _REGISTRATION for line in under),
        flush_right=has_address
        and len(under) > 1
        and all(abs(line.right - cell.right) < 2 < abs(line.left - cell.left) for line in under[:2]),
        address_window=0.13 < cell.depth < 0.33 and has_address and not has_contact,
    )


def _is_a_contact_line(cell: Cell) -> bool:
    is_a_phone_number = _PHONE.fullmatch(cell.text) and not cell.dates
    return bool(cell.concepts & {"phone", "web"} or WEB_ADDRESS.search(cell.text) or is_a_phone_number)
