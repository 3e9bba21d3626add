"""Finds what may be a company's or a person's name in one cell, with the clues that its own setting gives."""

import re
from collections.abc import Iterator

from extraction.fields.addresses import is_address, is_address_line
from extraction.fields.choice import Candidate, present
from extraction.fields.labels import TITLES
from extraction.fields.layout import Cell, Layout, Span, count_letters
from extraction.fields.names import WEB_ADDRESS, name_key
from extraction.fields.parties import HEADINGS, Parties, Side, after_heading
from extraction.fields.vocabulary import Mention, concepts_of

_SEPARATOR = re.compile(r" [-–—/] |[|•·●▪■♦;:,]")
_LEAD = re.compile(r"[\s:*_,.–—-]*(?:(?:Copyright )?©\s*(?:\d{4} )?)?")
_PHONE = re.compile(r"[+(]\d[\d ().-]{8,}|(?:\d{3}[.-]){1,2}\d{4}")
_EDGES = " -–—,*_!©"
_NAME_LIKE = frozenset({"legal_form", "trade", "filler", "bank", "street", "prose", "name"})
_TELLING_WORDS = frozenset({"bank", "street", "prose", "salutation", "contact", "trade"})
_REGISTRATION = frozenset({"tax_id", "company_id", "iban"})
_CONJUNCTIONS = ("& ", "and ", "und ", "für ", "et ")
_LONGEST, _MOST_WORDS, _MOST_PARTS = 80, 9, 6


def names_in(cell: Cell, layout: Layout, parties: Parties) -> Iterator[Candidate]:
    is_payee = parties.side(cell) == Side("payee", 0)
    for span in filter(_may_be_a_name, _spans(cell)):
        clues = _wording(span) | _in_its_line(span, is_payee=is_payee) | _on_the_page(cell, layout)
        clues |= _lines_above(cell, parties) | _lines_below(cell, parties)
        if below := _continuation(span, layout):
            name = f"{span.text} {below.text}"
            joined = present(two_lines=True, legal_form="legal_form" in below.concepts)
            yield Candidate(name, clues | _lines_below(below, parties) | joined, span, key=name_key(name))
            clues["continues"] = 1.0
        yield Candidate(span.text, clues, span, doubt=_doubt(clues), key=name_key(span.text))


def _doubt(clues: dict[str, float]) -> str:
    if "broken" in clues:
        return "The name seems to be cut short."
    if clues.keys() & {"short", "address"} and "legal_form" not in clues:
        return "It does not read like a whole name."
    return "It reads more like a sentence than a name." if clues.get("many_words", 0) > 1.5 else ""


def _spans(cell: Cell) -> Iterator[Span]:
    """The text after any prompt, each part between separators, and what precedes a title or address."""
    whole = _trimmed(cell, _after_prompt(cell), len(cell.text))
    legal_forms = [found.start for found in cell.mentions if "legal_form" in found.concepts]
    separators = [
        found.span()
        for found in _SEPARATOR.finditer(cell.text, whole.start)
        if not (found[0] == "," and {found.end(), found.end() + 1}.intersection(legal_forms))  # Acme, Inc.
    ]
    if separators and not re.search(r"[\d:|•·]", whole.text):
        yield whole
    title = cell.mentions[-1] if cell.mentions else None
    if title and "invoice" in title.concepts and title.end == len(cell.text):
        before = _trimmed(cell, 0, title.start)
        if not before.text.rpartition(" ")[2].islower():
            yield before
    start = whole.start
    for end, next_start in [*separators, (len(cell.text), len(cell.text))][:_MOST_PARTS]:
        part, start = _trimmed(cell, start, end), next_start
        is_a_prompt = cell.text[end : end + 1] == ":"
        if not is_a_prompt:
            yield part
        if (
            (form := _legal_form(part))
            and form.end < part.end
            and (is_a_prompt or not _ends_with(part, form))
        ):
            yield Span(cell, part.start, form.end + (cell.text[form.end] == "."))


def _after_prompt(cell: Cell) -> int:
    payee = next((found for found in cell.mentions if "payee" in found.concepts), None)
    name = cell.opens_with({"name"})
    if name and cell.text[name.end :].lstrip().startswith((":", ".")):
        return name.end
    return payee.end if payee else after_heading(cell)


def _trimmed(cell: Cell, start: int, end: int) -> Span:
    lead = _LEAD.match(cell.text, start, end)
    return Span(cell, lead.end() if lead else start, start + len(cell.text[start:end].rstrip(_EDGES)))


def _may_be_a_name(span: Span) -> bool:
    text = span.text
    if len(text) > _LONGEST or text.count(" ") >= _MOST_WORDS or count_letters(text) < max(len(text) / 2, 2):
        return False
    is_a_prompt = " " not in text and "name" in concepts_of(span.mentions)
    return (
        not WEB_ADDRESS.search(text)
        and not text.startswith("/")
        and not is_a_prompt
        and _share_of_labels(span) < 0.95
    )


def _share_of_labels(span: Span) -> float:
    """Short words and countries turn up in names too, so they count only when they are all there is."""
    labels = (
        span.cell.text[found.start : found.end]
        for found in span.mentions
        if found.concepts.isdisjoint(_NAME_LIKE)
        and (
            len(span.mentions) == len(span.text.split())
            or (found.end - found.start > 3 and "any" not in found.languages)
        )
    )
    return sum(map(count_letters, labels)) / count_letters(span.text)


def _legal_form(span: Span) -> Mention | None:
    for found in reversed(span.mentions):
        printed = span.cell.text[found.start : found.end]
        is_a_word = found.start > span.start and not span.cell.text[found.start - 1].isalnum()
        is_a_word = is_a_word and not re.match(r"[A-Z]{2},? \d{5}", span.cell.text[found.start :])  # CO 80202
        if "legal_form" in found.concepts and is_a_word and (len(printed) > 2 or not printed.islower()):
            return found
    return None


def _ends_with(span: Span, form: Mention) -> bool:
    """One more word, such as a town, may follow a legal form."""
    return not re.search(r"\d|\w \w", span.cell.text[form.end : span.end])


def _wording(span: Span) -> dict[str, float]:
    words, concepts, form = span.text.split(), concepts_of(span.mentions), _legal_form(span)
    letters = count_letters(span.text)
    is_a_company = form and form.end >= span.end - 1 and len(words) < 5 and all(w[0].isupper() for w in words)
    telling = _TELLING_WORDS - {"prose"} if is_a_company else _TELLING_WORDS
    return {f"word:{concept}": 1.0 for concept in concepts & telling} | present(
        legal_form=form and _ends_with(span, form),
        known_words=_share_of_labels(span),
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


def _in_its_line(span: Span, *, is_payee: bool) -> dict[str, float]:
    cell, rest = span.cell, span.cell.text[span.end :]
    opens, prompt = span.start <= after_heading(cell) + 2, _prompt(span)
    close_after = cell.after if cell.after and cell.after.left - cell.right < 3 * cell.after.height else None
    following = rest or (close_after.text if close_after else "")
    is_complete = not rest.strip(_EDGES + ".") or _legal_form(span) or "invoice" in cell.concepts
    clues = present(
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
        and _legal_form(span)
        and any(found.start > span.end and found.concepts & _REGISTRATION for found in cell.mentions),
        later_part=not opens and prompt is None,
        cut_short=not is_complete and not re.search(r"\d|@", rest),
    )
    if prompt is not None:
        clues |= present(
            named="name" in prompt, payee="payee" in prompt, other_prompt=not prompt & (HEADINGS | {"name"})
        )
        clues |= {"first_under:buyer": 1.0} if "buyer" in prompt and not is_payee else {}
    return clues


def _prompt(span: Span) -> frozenset[str] | None:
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
    return (
        concepts
        if introduces and (is_inline or span.cell.left - cell.right < 0.35 * cell.page.width)
        else None
    )


def _on_the_page(cell: Cell, layout: Layout) -> dict[str, float]:
    row = list(cell.row())
    return present(
        prominent=layout.prominence(cell),
        bold=cell.bold,
        top=cell.page is layout.first_page and max(1 - cell.depth / 0.3, 0.0),
        footer=cell.depth > 0.85,
        later_page=cell.page is not layout.first_page,
        table_row=sum(other.has_digit and len(other.text) < 14 for other in row) > 1,
        column_heading=sum("column" in other.concepts and len(other.words) < 4 for other in row) > 1,
    )


def _lines_above(cell: Cell, parties: Parties) -> dict[str, float]:
    block, side, above = parties.block(cell), parties.side(cell), cell.close_above(5)
    index = block.index(cell)
    over = [line for line in block[:index] if not _is_a_caption(line) and line.size > 0.75 * cell.size]
    clues = present(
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


def _lines_below(cell: Cell, parties: Parties) -> dict[str, float]:
    block = parties.block(cell)
    under = block[block.index(cell) + 1 :]
    if not under and (below := cell.close_below(2.5)):
        under = parties.block(below)
    has_address = any(map(is_address_line, under[:4]))
    has_contact = any(map(_is_a_contact_line, under))
    return present(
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


def _continuation(span: Span, layout: Layout) -> Cell | None:
    """The next line, if the name plainly runs on into it."""
    cell = span.cell
    is_large = layout.prominence(cell) > 0.3
    below = cell.close_below(1.2 if is_large else 0.6)
    most_words = 6 if below and below.text.startswith(_CONJUNCTIONS) else 3
    if (
        not below
        or below.has_digit
        or len(below.words) > most_words
        or span.end < len(cell.text)
        or _legal_form(span)
    ):
        return None
    if (
        abs(below.size - cell.size) > 0.15 * cell.size
        or below.bold != cell.bold
        or not cell.lines_up_with(below)
    ):
        return None
    if (
        below.opens_with({"legal_form"})
        or below.text.startswith(_CONJUNCTIONS)
        or cell.text.endswith(("&", "-", " and", " of", " und"))
    ):
        return below
    is_logo = (
        is_large and len(cell.words) <= 3 and (cell.concepts | below.concepts).isdisjoint(TITLES | HEADINGS)
    )
    return (
        below if is_logo and (abs(below.size - cell.size) < 0.5 or "legal_form" in below.concepts) else None
    )
