"""A page's words as rows of cells, with the figures that stand in them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from extraction.document import Box, Page, Word
from extraction.fields.lines.figures import Figure, find_figures

SAME_ROW = 0.45  # Of a word's height: how far its middle may lie from the row's.
WORD_SPACE = 1.25  # Of a letter's width: a wider gap ends a cell.
WATERMARK = 3  # Times the page's usual height of a word.


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    box: Box

    @property
    def is_prose(self) -> bool:
        return sum(map(str.isalpha, self.text)) >= 2

    @property
    def has_own_value(self) -> bool:
        """As in "Discount: 5.00", which labels no other figure and heads no column."""
        return bool(self.text.partition(":")[2])


@dataclass(frozen=True, slots=True)
class Row:
    index: int  # In the whole document.
    page: int
    box: Box
    bold: bool
    cells: tuple[Cell, ...]  # The text, without the figures.
    figures: tuple[Figure, ...]

    @property
    def height(self) -> float:
        return self.box.bottom - self.box.top

    @property
    def has_money(self) -> bool:
        return any(figure.is_money for figure in self.figures)

    def gap_to(self, lower: "Row") -> float:
        """In heights of a row."""
        if lower.page != self.page:
            return float("inf")
        return (lower.box.top - self.box.bottom) / min(self.height, lower.height)


def read_rows(pages: Sequence[Page], decimal_mark: str | None) -> list[Row]:
    rows: list[Row] = []
    for page in pages:
        for words in level_words(page):
            cells: list[Cell] = []
            figures: list[Figure] = []
            for phrase in phrases(words):
                found, rest = find_figures(phrase, decimal_mark)
                figures += found
                if rest:
                    cells.append(Cell(" ".join(word.text for word in rest), span(word.box for word in rest)))
            box, bold = span(word.box for word in words), words[-1].bold
            rows.append(Row(len(rows), page.number, box, bold, tuple(cells), tuple(figures)))
    return rows


def span(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def overlap(one: Box, other: Box) -> float:
    """The width that two boxes share; negative when they stand apart."""
    return min(one.right, other.right) - max(one.left, other.left)


def level_words(page: Page) -> Iterator[list[Word]]:
    words = [word for word in page.words if word.text and word.box.bottom > word.box.top]
    if not words:
        return
    tallest = WATERMARK * median(word.box.bottom - word.box.top for word in words)
    row: list[Word] = []
    level = 0.0
    for word in sorted(words, key=lambda word: word.box.top + word.box.bottom):
        height, middle = word.box.bottom - word.box.top, (word.box.top + word.box.bottom) / 2
        if height > tallest:
            continue
        if row and middle - level > SAME_ROW * height:
            yield sorted(row, key=lambda word: word.box.left)
            row = []
        row.append(word)
        level += (middle - level) / len(row)
    yield sorted(row, key=lambda word: word.box.left)


def phrases(words: list[Word]) -> Iterator[list[Word]]:
    phrase = [words[0]]
    for word in words[1:]:
        last = phrase[-1]
        widths = last.box.right - last.box.left + word.box.right - word.box.left
        if word.box.left - last.box.right > WORD_SPACE * widths / (len(last.text) + len(word.text)):
            yield phrase
            phrase = []
        phrase.append(word)
    yield phrase
