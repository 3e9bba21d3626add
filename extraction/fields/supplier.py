"""Candidates for the supplier's name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from extraction.fields.addresses import is_address, is_address_line
from extraction.fields.choice import Candidate, present
from extraction.fields.labels import TITLES
from extraction.fields.layout import Cell, Layout, Span
from extraction.fields.names import echo, handles, is_same_company, name_key
from extraction.fields.parties import HEADINGS, Parties, after_heading
from extraction.fields.vocabulary import Mention
from extraction.hints import Buyer
from extraction.values.text import squash

_PART = re.compile(
    r"(?:(?! [-–—/] |,(?! ?(?:Inc|INC|L\.?L\.?[CP]|Ltd|LTD|S\.?[AL]|Lda|s\.r\.o|a\.s)\b))[^|•·●▪■♦;:])+"
)
_EDGES = " \t-–—,*_!©"
_WEB = re.compile(r"@|www\.|://")
_NAME_LIKE = frozenset({"legal_form", "trade", "filler", "bank", "street"})
_CONTACT = frozenset({"phone", "web"})
_REGISTRATION = frozenset({"tax_id", "company_id", "iban"})
_WORDS_AGAINST = ("bank", "street", "prose", "salutation", "contact", "trade")
_CUSTOMER_SIGNS = frozenset({"first_under:buyer", "first_under:addressee", "also_customer"})
_SUPPLIER_SIGNS = frozenset(
    {"first_under:seller", "payee", "sender_line", "also_sender", "also_payee", "also_in_code", "domain", "largest", "footer",
     "head_and_foot", "contact_below"}
)  # fmt: skip
_WINDOW_ON_THE_RIGHT = frozenset({"fr", "it", "es", "pt", "cs", "pl", "sv"})  # Of the usual envelope.
_LONGEST = 80


def supplier_candidates(layout: Layout, parties: Parties, language: str, buyer: Buyer) -> list[Candidate]:
    ends = (layout.first_page, layout.cells[-1].page if layout.cells else None)
    cells = [
        cell for cell in layout.cells if any(cell.page is page for page in ends) or "payee" in cell.concepts
    ]
    own_name = name_key(buyer.name)
    everyone = [candidate for cell in cells for candidate in _in_cell(cell, layout, parties)]
    own_cells = {c.span.cell for c in everyone if c.span and own_name and is_same_company(c.key, own_name)}
    found = [candidate for candidate in everyone if candidate.span and candidate.span.cell not in own_cells]
    found += [
        Candidate(name, {"payment_code": 1.0}, source="code", key=name_key(name))
        for page in layout.pages
        for code in page.codes
        if (name := code.values.get("supplier_name")) and name_key(name) != own_name
    ]
    _add_page_ranks(found, layout)
    _add_agreement(found, layout, parties)
    _join_short_forms(found)
    _add_elimination(
        found, knows_customer=len(found) < len(everyone), window_is_right=language in _WINDOW_ON_THE_RIGHT
    )
    return found


def fullest_name(best: Candidate, candidates: list[Candidate]) -> Candidate:
    """The same name where it is printed with its legal form, if anywhere."""
    printings = (best, *(other for other in candidates if other.key == best.key))
    formal = (
        other
        for other in printings
        if other.clues.keys() & {"legal_form", "either_company"} and "many_words" not in other.clues
    )
    return best if squash(best.value) != name_key(best.value) else next(formal, best)


def _in_cell(cell: Cell, layout: Layout, parties: Parties) -> Iterator[Candidate]:
    for span in _spans(cell):
        mentions = [found for found in cell.mentions if found.start >= span.start and found.end <= span.end]
        if (wording := _wording(span, mentions)) is None:
            continue
        clues = wording | _setting(span, layout) | _surroundings(span, parties)
        yield Candidate(span.text, clues, span, key=name_key(span.text))
        if (below := _continuation(span, layout)) is not None:
            name = f"{span.text} {below.text}"
            joined = clues | _surroundings(below.whole, parties, only_below=True) | {"two_lines": 1.0}
            joined |= present(legal_form="legal_form" in below.concepts)
            clues["continues"] = 1.0
            yield Candidate(name, joined, span, key=name_key(name))


def _spans(cell: Cell) -> Iterator[Span]:
    """The parts of a cell that may be a name: after a prompt, between separators, up to a legal form."""
    prompt = next((found for found in cell.mentions if "payee" in found.concepts), None)
    prompt = prompt or cell.opens_with(frozenset({"name"}))
    is_prompt = prompt and ("payee" in prompt.concepts or cell.text[prompt.end :].lstrip()[:1] in (":", "."))
    start = prompt.end if prompt and is_prompt else after_heading(cell)
    whole = _trimmed(cell, start, len(cell.text))
    parts = list(_PART.finditer(cell.text, whole.start))
    if len(parts) > 1 and not re.search(r"[\d:|•·]", whole.text):
        yield whole
    for part in parts[:6]:
        if cell.text[part.end() : part.end() + 1] == ":":
            continue
        span = _trimmed(cell, *part.span())
        yield span
        forms = [found for found in cell.mentions if _is_legal_form(span, found)]
        if forms and squash(cell.text[forms[-1].end : span.end]):
            yield Span(cell, span.start, forms[-1].end + (cell.text[forms[-1].end] == "."))


def _trimmed(cell: Cell, start: int, end: int) -> Span:
    text = cell.text[start:end]
    lead = re.match(r"[\s:*_,.–—-]*(?:(?:Copyright )?©\s*(?:\d{4} )?)?", text)
    return Span(cell, start + (lead.end() if lead else 0), start + len(text.rstrip(_EDGES)))


def _is_legal_form(span: Span, mention: Mention) -> bool:
    printed = span.cell.text[mention.start : mention.end]
    within = span.start < mention.start and mention.end <= span.end
    return (
        within
        and "legal_form" in mention.concepts
        and (not printed.islower() or "." in printed or len(printed) > 2)
    )


def _wording(span: Span, mentions: list[Mention]) -> dict[str, float] | None:
    """Clues from the words themselves; None if they cannot be a name."""
    text = span.text
    letters, words = sum(map(str.isalpha, text)), text.split()
    if letters < 2 or len(text) > _LONGEST or len(words) > 9 or letters < len(text) / 2 or _WEB.search(text):
        return None
    concepts = frozenset().union(*(found.concepts for found in mentions))
    labelling = [
        found
        for found in mentions
        if not found.concepts & _NAME_LIKE
        and (
            found.end - found.start == len(text)
            or (found.end - found.start > 3 and "any" not in found.languages)
        )
    ]
    known = (
        sum(sum(map(str.isalpha, span.cell.text[found.start : found.end])) for found in labelling) / letters
    )
    if known > 0.95:
        return None
    forms = [found for found in mentions if _is_legal_form(span, found)]
    return present(
        legal_form=forms and span.end - forms[-1].end < 2,
        known_words=known,
        only_generic=sum(found.end - found.start for found in mentions) >= letters,
        title_word=concepts & TITLES and not forms,
        digits=re.search(r"\d", text),
        address=is_address(text),
        lower_case=sum(word.islower() and len(word) > 3 for word in words) / len(words),
        one_word=len(words) == 1,
        short=letters < 4,
        many_words=max(len(words) - 4, 0) / 2,
        brackets="(" in text or ")" in text,
    ) | {f"word:{concept}": 1.0 for concept in _WORDS_AGAINST if concept in concepts}


def _setting(span: Span, layout: Layout) -> dict[str, float]:
    """Clues from where the words stand and how they are set."""
    cell = span.cell
    lead, rest = cell.text[: span.start], cell.text[span.end :]
    opens = span.start <= after_heading(cell) + 2
    prompt = lead if lead.strip() else cell.before.text if cell.before else ""
    prompt_concepts = cell.concepts if lead.strip() else cell.before.concepts if cell.before else frozenset()
    following = rest or (
        cell.after.text if cell.after and cell.after.left - cell.right < 3 * cell.after.height else ""
    )
    is_prompted = prompt.rstrip().endswith(":") or (
        cell.before and len(cell.before.words) < 4 and "contact" in prompt_concepts
    )
    return present(
        prominent=layout.prominence(cell),
        bold=cell.bold,
        top=cell.page is layout.first_page and max(1 - cell.depth / 0.3, 0.0),
        footer=cell.depth > 0.85,
        later_page=cell.page is not layout.first_page,
        sender_line=opens
        and is_address(following)
        and len(following) > 12
        and not re.search(r"\d", span.text),
        broken=cell.after
        and cell.after.left - cell.right < 1.5 * cell.height
        and cell.after.text[0].islower(),
        later_part=not opens and not is_prompted and "payee" not in cell.concepts,
        cut_short=rest.strip(_EDGES + ".")
        and not re.search(r"\d|@", rest)
        and not any(_is_legal_form(span, found) for found in cell.mentions),
        named=is_prompted and "name" in prompt_concepts,
        other_prompt=is_prompted and not prompt_concepts & (HEADINGS | {"name"}),
        payee=any("payee" in found.concepts and 0 <= span.start - found.end < 4 for found in cell.mentions),
        table_row=sum(other.has_digit and len(other.text) < 14 for other in cell.row()) > 1,
        column_heading=sum("column" in other.concepts and len(other.words) < 4 for other in cell.row()) > 1,
    )


def _surroundings(span: Span, parties: Parties, *, only_below: bool = False) -> dict[str, float]:
    """Clues from the block of lines that the words belong to."""
    cell = span.cell
    block = parties.block(cell)
    index = block.index(cell)
    over, under = block[:index], block[index + 1 :]
    if not under and (below := cell.close_below(2.5)):
        under = parties.block(below)
    concepts = frozenset().union(*(line.concepts for line in under))
    clues = present(
        address_next=under and is_address_line(under[0]),
        address_below=any(map(is_address_line, under[:4])),
        contact_below=concepts & _CONTACT or any(_WEB.search(line.text) for line in under),
        registration_below=concepts & _REGISTRATION,
    )
    if only_below:
        return clues
    if (side := parties.side(cell)) and not (side.party == "payee" and "payee" in cell.concepts):
        clues[f"{'first_under' if side.line == 0 else 'under'}:{side.party}"] = 1.0
    over = [line for line in over if not line.opens_with(HEADINGS | TITLES) and line.size > 0.75 * cell.size]
    return clues | present(
        opens_block=not over,
        address_above=any(map(is_address_line, over)),
        after_salutation=any("salutation" in line.concepts for line in block[: index + 3]),
        address_window=0.13 < cell.depth < 0.33
        and clues.get("address_below")
        and "contact_below" not in clues,
    )


def _continuation(span: Span, layout: Layout) -> Cell | None:
    """The next line, if the name plainly runs on into it."""
    cell = span.cell
    is_large = layout.prominence(cell) > 0.3
    below = cell.close_below(1.2 if is_large else 0.6)
    if (
        not below
        or span.end < len(cell.text)
        or below.has_digit
        or len(below.words) > 3
        or "legal_form" in cell.concepts
    ):
        return None
    if (
        abs(below.size - cell.size) > 0.15 * cell.size
        or below.bold != cell.bold
        or not cell.lines_up_with(below)
    ):
        return None
    is_suffix = below.opens_with(frozenset({"legal_form"})) or cell.text.endswith(
        ("&", "-", " and", " of", " und")
    )
    is_logo = (
        is_large
        and len(cell.words) <= 3
        and below.concepts.isdisjoint(TITLES | HEADINGS)
        and cell.concepts.isdisjoint(TITLES | HEADINGS)
    )
    return (
        below
        if is_suffix or (is_logo and (abs(below.size - cell.size) < 0.5 or "legal_form" in below.concepts))
        else None
    )


def _add_page_ranks(candidates: list[Candidate], layout: Layout) -> None:
    plausible = [
        (candidate, candidate.span.cell)
        for candidate in candidates
        if candidate.span
        and candidate.span.cell.page is layout.first_page
        and candidate.clues.get("known_words", 0) < 0.5
        and not candidate.clues.keys() & {"address", "title_word", "later_part", "other_prompt", "short"}
    ]
    largest = max((cell.size for _, cell in plausible), default=0)
    for candidate, cell in plausible:
        candidate.clues |= present(
            first=cell is plausible[0][1],
            largest=cell.size >= largest and cell.size > 1.1 * layout.usual_size,
        )


def _add_agreement(candidates: list[Candidate], layout: Layout, parties: Parties) -> None:
    """Clues that one printing of a name lends to every other."""
    addresses = {
        (handle, parties.is_customers(cell))
        for cell in layout.cells
        if _WEB.search(cell.folded)
        for handle in handles(cell.folded)
    }
    by_key = defaultdict(list)
    for candidate in candidates:
        by_key[candidate.key].append(candidate)
    for key, same in by_key.items():
        anywhere = set().union(*(candidate.clues for candidate in same))
        places = {
            (round(other.span.cell.depth, 2), round(other.span.cell.left)) for other in same if other.span
        }
        echoes = [(echo(same[0].value, handle), theirs) for handle, theirs in sorted(addresses)[:12]]
        shared = present(
            domain=max((score for score, theirs in echoes if not theirs), default=0.0),
            customers_domain=max((score for score, theirs in echoes if theirs), default=0.0),
            repeated=len(places) > 1,
            head_and_foot="footer" in anywhere and "top" in anywhere,
            also_customer=anywhere & {"first_under:buyer", "first_under:ship_to", "first_under:addressee"},
            also_payee=anywhere & {"payee", "first_under:payee"},
            also_sender="sender_line" in anywhere,
            also_in_code="payment_code" in anywhere,
        )
        for candidate in same:
            candidate.clues |= shared
            for own, lent in (
                ("payee", "also_payee"),
                ("first_under:payee", "also_payee"),
                ("sender_line", "also_sender"),
            ):
                if own in candidate.clues and len(places) == 1:
                    candidate.clues.pop(lent, None)


def _add_elimination(candidates: list[Candidate], *, knows_customer: bool, window_is_right: bool) -> None:
    """A bare name and address may be the customer's, unless the customer has been found elsewhere."""
    knows_customer = knows_customer or any(c.clues.keys() & _CUSTOMER_SIGNS for c in candidates)
    for candidate in candidates:
        clues = candidate.clues.keys()
        is_party = clues >= {"address_below", "opens_block"} and not clues & _CUSTOMER_SIGNS
        if is_party and not clues & _SUPPLIER_SIGNS:
            candidate.clues["other_party" if knows_customer else "either_party"] = 1.0
            if not knows_customer and candidate.clues.pop("legal_form", None):
                candidate.clues["either_company"] = 1.0
            if not knows_customer and candidate.span:
                cell = candidate.span.cell
                candidate.clues |= present(
                    in_the_window=cell.depth > 0.07
                    and (cell.left > 0.45 * cell.page.width) == window_is_right
                )


def _join_short_forms(candidates: list[Candidate]) -> None:
    """ "Acme" in a logo and "Acme Supplies Ltd" in an address are one answer, not rivals."""
    ours = [c for c in candidates if not c.clues.keys() & _CUSTOMER_SIGNS and "address" not in c.clues]
    short_forms = {
        c.key
        for c in ours
        if len(c.key) > 3
        and c.clues.keys() & {"largest", "legal_form", "domain"}
        and not c.clues.keys() & {"only_generic", "cut_short"}
    }
    for candidate in ours:
        beginnings = accumulate(map(squash, candidate.value.split()))
        candidate.key = next((key for key in beginnings if key in short_forms), candidate.key)
    addressed = {c.key for c in ours if "address_next" in c.clues}
    for candidate in ours:
        candidate.clues |= present(
            also_addressed=candidate.key in addressed and "address_next" not in candidate.clues
        )
