"""Candidates for the document's own number and for the buyer's order number."""

import re
from collections import Counter
from collections.abc import Iterator

from extraction.fields.choice import Candidate, present
from extraction.fields.labels import Label, label_clues, labels_of
from extraction.fields.layout import Cell, Layout, Span
from extraction.values.amounts import has_cents, possible_amounts

_TOKEN = re.compile(r"[^\W_](?:[\w./%-]*[\w%])?")
_LONGEST = 40
_NUMBER_LABELS = frozenset(
    {"invoice_number", "credit_number", "document_number", "po_number", "order_number"}
)
_RUN_TOGETHER = _NUMBER_LABELS | {"number"}
_ANY_LABEL = _RUN_TOGETHER | {
    "invoice",
    "credit_note",
    "receipt",
    "reference",
    "your_reference",
    "payment_reference",
}
_HEADS_A_DOCUMENT = ("label:invoice_number", "label:credit_number", "label:invoice", "label:credit_note")
_PLAIN_PART = re.compile(r"[A-Z]{1,5}|[A-Z]{0,5}[\d/.-]*\d[A-Z]?|[-/]")
_OWN_PREFIX = re.compile(r"(?:INV|IN|RE|RG|RN|FA|FAC|FACT|FV|FT|F|SI|CN|AV|GS|NC)[-/_ .]?\d", re.IGNORECASE)
_LOOK_ALIKES = re.compile(r"[0-9][OoIl]|(?<![A-Z])[OoIl][0-9]|[A-Z][0-9][A-Z]|^[0-9]+[.,][0-9]+$")
_PHONE = re.compile(r"^\+[0-9]|\b[0-9]{3}\)? ?[ .-][0-9]{3}[.-][0-9]{4}\b")
_ORDER_PREFIX = re.compile(r"(?:PO|BC|OC)[-/_ #]?\w*\d", re.IGNORECASE)


def reference_candidates(layout: Layout) -> list[Candidate]:
    found = [candidate for cell in layout.cells for candidate in _in_cell(cell, layout)]
    places = Counter(value for value, _ in {(c.value, round(c.span.cell.depth, 2)) for c in found if c.span})
    in_codes = " ".join(code.reference for code in layout.codes)
    for candidate in found:
        if len(candidate.value) > 3:
            candidate.clues |= present(
                repeated=places[candidate.value] > 1, in_code=candidate.value in in_codes
            )
    return found


def as_own_number(candidate: Candidate, *, credit_note: bool) -> Candidate:
    """On a credit note, an invoice's number is that of the invoice which it corrects."""
    prefix = "on_credit_note:" if credit_note else ""
    about_invoices = (
        "label:invoice",
        "label:invoice_number",
        "part_of_label:invoice",
        "part_of_label:invoice_number",
    )
    clues = {
        prefix + clue if clue in about_invoices else clue: value for clue, value in candidate.clues.items()
    }
    is_unclear = candidate.source == "ocr" and _LOOK_ALIKES.search(candidate.value)
    doubt = "It has characters that are easily misread on a scan." if is_unclear else ""
    return Candidate(candidate.value, clues, candidate.span, candidate.label, doubt=doubt)


def holds_several(candidates: list[Candidate], number: Candidate | None) -> bool:
    """Whether another page is headed by another number, as the next invoice in a batch would be."""
    if not number or not number.span:
        return False
    return any(
        other.span.cell.page is not number.span.cell.page
        and other.span.cell.depth < 0.5
        and max(other.clues.get(clue, 0.0) for clue in _HEADS_A_DOCUMENT) > 0.8
        and other.clues.keys().isdisjoint({"table_row", "in_sentence", "date", "amount", "words_follow"})
        and number.value not in other.value
        for other in candidates
        if other.span
    )


def _in_cell(cell: Cell, layout: Layout) -> Iterator[Candidate]:
    if not cell.has_digit and (len(cell.words) > 4 or not cell.words[-1].text.isupper()):
        return
    may_be_labelled = any(other and other.concepts & _ANY_LABEL for other in (cell, cell.before, cell.above))
    taken_until = 0
    for token in _TOKEN.finditer(cell.text):
        span = _without_label(Span(cell, *token.span()))
        if span.start < taken_until or not _may_begin_a_number(span):
            continue
        if not (may_be_labelled or _stands_out(span, layout)):
            continue
        labels = labels_of(span)
        is_labelled = bool(labels and labels[0].concepts & _RUN_TOGETHER and labels[0].strength > 0.5)
        if is_labelled or span.text == "INV" or (labels and labels[0].concepts & {"invoice", "credit_note"}):
            span = _extended(span)
        if re.search(r"\d", span.text) or (is_labelled and len(span.text) > 4 and span.end == len(cell.text)):
            taken_until = span.end
            yield _candidate(span, labels, layout)


def _stands_out(span: Span, layout: Layout) -> bool:
    """Whether digits with no known label near them could still be a reference."""
    cell = span.cell
    if cell.page is not layout.first_page or len(span.text) < 2 or has_cents(span.text):
        return False
    return span.end >= len(cell.text) - 1 or (len(span.text) > 4 and cell.depth < 0.5)


def _without_label(span: Span) -> Span:
    """A label may run into its value, as in No.123, but PO123 and PO-123 are whole numbers."""
    for mention in span.cell.mentions:
        if mention.start <= span.start < mention.end < span.end and mention.concepts & (
            _RUN_TOGETHER | {"invoice"}
        ):
            printed, rest = (
                span.cell.text[mention.start : mention.end],
                span.cell.text[mention.end : span.end],
            )
            is_word = len(printed) > 3 or (len(printed) > 1 and not printed.isupper())
            if rest[0] == "." or (is_word and rest[0] not in "-_/"):
                return Span(span.cell, span.end - len(rest.lstrip(".-")), span.end)
    return span


def _may_begin_a_number(span: Span) -> bool:
    text = span.text
    if not 0 < len(text) <= _LONGEST:
        return False
    if re.search(r"\d", text):
        return True
    is_label = any(
        found.start <= span.start < found.end
        and (found.concepts & _RUN_TOGETHER or found.end - found.start > 3)
        for found in span.cell.mentions
    )
    return text.isupper() and not is_label


def _extended(span: Span) -> Span:
    """A number may be printed in parts, as in FV 7/2021 or 2024 - 0012."""
    cell, end = span.cell, span.end
    stops = [found.start for found in cell.dates] + [
        found.start for found in cell.mentions if found.end - found.start > 2
    ]
    for part in re.compile(r" (\S+)").finditer(cell.text, span.end):
        if part.start() != end or part.start(1) in stops or not _PLAIN_PART.fullmatch(part[1]):
            break
        end = part.end()
    kept = re.match(r".*\d[A-Z]?", cell.text[span.start : end])
    return Span(cell, span.start, max(span.start + kept.end(), span.end)) if kept else span


def _candidate(span: Span, labels: list[Label], layout: Layout) -> Candidate:
    cell, text = span.cell, span.text
    beside_title = [other for other in (cell.close_above(2.5), cell.before) if other and _is_title(other)]
    is_named = (
        labels and labels[0].concepts & _NUMBER_LABELS and labels[0].strength == 1 and not labels[0].partner
    )
    clues = label_clues(labels) | present(
        date=any(found.start < span.end and span.start < found.end for found in cell.dates) and not is_named,
        phone=_PHONE.search(cell.text),
        amount=(has_cents(text) and not is_named and possible_amounts(text))
        or re.match(r",\d| ?%", cell.text[span.end :])
        or re.fullmatch(r"[\d.]+%", text),
        short=len(text) < 3,
        line_number=len(text) < 3 and labels and labels[0].above and sum(1 for _ in cell.row()) > 1,
        bracketed=cell.text[span.start - 1 : span.start] == "(",
        very_long=len(text) > 22,
        no_digit=not re.search(r"\d", text),
        mixed=re.search(r"\d", text) and not text.isdigit(),
        own_prefix=_OWN_PREFIX.match(text),
        order_prefix=_ORDER_PREFIX.match(text),
        alone=len(text) >= len(cell.text) - 2,
        words_follow=re.match(r",? [^\W\d]", cell.text[span.end :])
        and not any(
            0 < found.start - span.end < 4 and not found.concepts & {"street", "measure", "days"}
            for found in cell.mentions
        ),
        in_sentence=len(cell.words) > 8,
        beside_title=beside_title and span.start < 6,
        prominent=layout.prominence(cell),
        top=cell.page is layout.first_page and cell.depth < 0.4,
        later_page=cell.page is not layout.first_page,
        table_row=labels
        and labels[0].above
        and sum("column" in other.concepts for other in (cell.above or cell).row()) > 1,
    )
    return Candidate(text, clues, span, labels[0].text if labels else "")


def _is_title(cell: Cell) -> bool:
    return (
        len(cell.words) <= 3
        and not cell.has_digit
        and bool(cell.concepts & {"invoice", "credit_note", "receipt"})
    )
