"""Splits a document into sentences, joined across wrapped lines, each with the text around it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from extraction.boxes import enclosing
from extraction.document import Box
from extraction.fields.cells import Cell, Span
from extraction.fields.layout import Layout
from extraction.payment.vocabulary import find_phrases
from extraction.values.text import fold

# A full stop does not end an initial or "No.", and no sentence opens with a number.
_END = re.compile(r"(?<=[.!?])(?<!\b\w\.)(?<!\b[A-Z][a-z]\.)\s+(?=[^\W\d_])(?!\S{0,30}\d)|\s[|•·]\s|\n")
_WORDS = re.compile(r"[^\W\d]{2}")
_TOTALS = frozenset({"subtotal", "net", "tax", "total", "grand_total", "gross", "amount_due"})
_LONGEST = 600  # Characters, so that no text costs more than in proportion to its length.
_FULL_LINE = 0.55  # Of the page's width.


@dataclass(frozen=True, slots=True)
class SentenceInContext:
    text: str
    spans: tuple[Span, ...] = ()  # None for the text of an e-invoice.
    labelled: bool = False  # Known to name the payment method.

    @property
    def page(self) -> int | None:
        return self.spans[0].cell.page.number if self.spans else None

    @property
    def box(self) -> Box | None:
        return enclosing(span.box for span in self.spans) if self.spans else None

    @property
    def before(self) -> str:
        """The text to the left, if the sentence opens a cell."""
        cell = self.spans[0].cell.before if self.spans and not self.spans[0].start else None
        return cell.text if cell else ""

    @property
    def above(self) -> str:
        cell = self.spans[0].cell.close_above(2) if self.spans and not self.spans[0].start else None
        return cell.text if cell else ""

    @property
    def below(self) -> str:
        cell = self.spans[-1].cell.close_below(2) if self.spans else None
        return cell.text if cell else ""

    @property
    def after(self) -> list[str]:
        """The rest of a one-line sentence's row, up to any totals that happen to be printed beside it."""
        cell, texts = self.spans[0].cell if len(self.spans) == 1 else None, []
        while cell and (cell := cell.after) and cell.concepts.isdisjoint(_TOTALS):
            texts.append(cell.text)
        return texts


def sentences_in(text: str) -> Iterator[SentenceInContext]:
    return (SentenceInContext(text[start:end].strip()) for start, end in _sentence_bounds(text))


def sentences_on_pages(layout: Layout) -> Iterator[SentenceInContext]:
    joined: set[Cell] = set()
    for cell in (*layout.cells, *layout.asides):
        if cell not in joined and _WORDS.search(cell.text):
            lines = [cell]
            while (below := _continuation(lines[-1])) and below not in joined:
                lines.append(below)
                joined.add(below)
            yield from _sentences_of(lines)


def _continuation(cell: Cell) -> Cell | None:
    """The next line, if the sentence wraps onto it."""
    below = cell.close_below(1.0)
    if not below or below.top < cell.top or abs(below.size - cell.size) > 0.25 * cell.size:
        return None
    if not cell.lines_up_with(below) or cell.text.endswith(("!", "?")):
        return None
    is_a_row = all(
        line.after and line.after.has_digit and len(line.after.words) < 3 for line in (cell, below)
    )
    if is_a_row or len(cell.words) < 2:
        return None
    if below.text[0].islower() or cell.text.endswith((",", "-")):
        return below
    if _opens_a_sentence(below.words[0].text):
        return None
    if below.text.isupper() != cell.text.isupper() and not below.has_digit:
        return None
    is_open = len(cell.words) > 3 and (cell.words[-1].text.islower() or cell.text.isupper())
    is_full = cell.right - cell.left > _FULL_LINE * cell.page.width
    had_no_room = cell.right + below.words[0].box.right * cell.page.width - below.left > below.right
    return below if had_no_room and (is_open or is_full) else None


def _opens_a_sentence(word: str) -> bool:
    return word.istitle() and any(mention.concept == "opener" for mention in find_phrases([fold(word)]))


def _sentences_of(lines: Sequence[Cell]) -> Iterator[SentenceInContext]:
    if len(lines) == 1 and len(lines[0].words) < 3:
        yield SentenceInContext(lines[0].text, (lines[0].whole,))
        return
    pieces, starts, length = [], [], 0
    for line, following in zip(lines, (*lines[1:], None), strict=True):
        is_hyphenated = following and following.text[0].islower() and re.search(r"\w-$", line.text)
        pieces.append(line.text[:-1] if is_hyphenated else f"{line.text} ")
        starts.append(length)
        length += len(pieces[-1])
    text, first = "".join(pieces).rstrip(), 0
    for start, end in _sentence_bounds(text):
        while first + 1 < len(lines) and starts[first + 1] <= start:
            first += 1
        spans, index = [], first
        while index < len(lines) and starts[index] < end:
            line, offset = lines[index], starts[index]
            spans.append(Span(line, max(start - offset, 0), min(end - offset, len(line.text))))
            index += 1
        yield SentenceInContext(text[start:end], tuple(span for span in spans if span.start < span.end))


def _sentence_bounds(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    breaks = [
        found.span() for found in _END.finditer(text) if not text[found.end() : found.end() + 1].islower()
    ]
    for end, following in (*breaks, (len(text), 0)):
        yield from ((piece, min(piece + _LONGEST, end)) for piece in range(start, end, _LONGEST))
        start = following
