"""Groups words into cells, the runs of text that belong together, and links each to its neighbours."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import accumulate, groupby
from statistics import median

from extraction.document import Box, Page, Word
from extraction.fields.vocabulary import Mention, concepts_of, find_mentions, find_misread_label
from extraction.values.currencies import find_signs
from extraction.values.dates import PrintedDate, find_dates
from extraction.values.text import fold

CELL_GAP = 0.85  # A wider space than this, in line heights, ends a cell.
_SEARCHED = 60  # How many cells up or down the page a neighbour is sought among.
_MOST_WORDS = 60  # In a cell, so that no page costs more than in proportion to its words.
_NO_WORD = re.compile(r"[-=_*.─═]{4,}|\s*|.{300,}")  # A rule, a blank or a blob of data.
_BULLETS = frozenset("•·●▪■♦")
_DIGIT = re.compile(r"[0-9]")


class Cell:
    """Words on one line with no wide gap between them. Its edges are in points."""

    def __init__(self, page: Page, words: Sequence[Word]) -> None:
        self.page = page
        self.words = words
        self.text = " ".join(word.text for word in words)
        self.folded = fold(self.text)
        self.left = words[0].box.left * page.width
        self.right = words[-1].box.right * page.width
        self.top = min(word.box.top for word in words) * page.height
        self.bottom = max(word.box.bottom for word in words) * page.height
        self.height = max(self.bottom - self.top, 1.0)
        self.size = max(word.size for word in words)
        self.bold = words[0].bold
        self.has_digit = bool(_DIGIT.search(self.text))
        self.dates: list[PrintedDate] = find_dates(self.folded) if self.has_digit else []
        self.signs = list(find_signs(self.folded))
        self.mentions = self._mentions()
        self.concepts = concepts_of(self.mentions)
        self.before: Cell | None = None
        self.after: Cell | None = None
        self.above: Cell | None = None
        self.below: Cell | None = None

    def _mentions(self) -> list[Mention]:
        mentions = find_mentions(self.folded)
        if self.words[0].ocr_score is None or not (misread := find_misread_label(self.folded)):
            return mentions
        covered = sum(found.end - found.start + 1 for found in mentions if found.start < misread.end)
        if covered >= misread.end - 1:
            return mentions
        return [misread, *(found for found in mentions if found.start >= misread.end)]

    @property
    def depth(self) -> float:
        """How far down its page it stands, from 0 to 1."""
        return self.top / self.page.height

    @property
    def whole(self) -> "Span":
        return Span(self, 0, len(self.text))

    def opens_with(self, concepts: Set[str]) -> Mention | None:
        first = self.mentions[0] if self.mentions else None
        if first and first.concepts & concepts and not has_words(self.folded[: first.start]):
            return first
        return None

    def close_above(self, line_heights: float = 1.2) -> "Cell | None":
        above = self.above
        near = above and self.top - above.bottom <= line_heights * max(self.height, above.height)
        return above if near else None

    def close_below(self, line_heights: float = 1.2) -> "Cell | None":
        below = self.below
        near = below and below.top - self.bottom <= line_heights * max(self.height, below.height)
        return below if near else None

    def lines_up_with(self, other: "Cell") -> bool:
        left, right = self.left - other.left, self.right - other.right
        return min(abs(left), abs(right), abs(left + right) / 2) <= self.height

    def lines_over(self, most: int) -> Iterator["Cell"]:
        """The cell and the few lines over it, or over its label."""
        lines = [line for line in (self, self.before) if line]
        for _ in range(most + 1):
            yield from lines
            lines = [above for line in lines if (above := line.close_above(4))]

    def row(self) -> Iterator["Cell"]:
        """The other cells on its line."""
        for side in ("before", "after"):
            cell = self
            while cell := getattr(cell, side):
                yield cell


@dataclass(frozen=True, slots=True)
class Span:
    """Part of a cell's text."""

    cell: Cell
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.cell.text[self.start : self.end]

    @property
    def mentions(self) -> list[Mention]:
        return [found for found in self.cell.mentions if self.start <= found.start and found.end <= self.end]

    @property
    def box(self) -> Box:
        lefts, tops, rights, bottoms = zip(*(word.box for word in self.words), strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def words(self) -> Sequence[Word]:
        ends = list(accumulate(len(word.text) + 1 for word in self.cell.words))
        return self.cell.words[bisect_left(ends, self.start + 1) : bisect_left(ends, self.end) + 1]

    @property
    def ocr_score(self) -> float | None:
        if self.cell.words[0].ocr_score is None:
            return None
        return min(word.ocr_score or 0.0 for word in self.words)

    def overlap(self, other: "Span") -> float:
        """The share of the page's width that both stand over; negative when there is a gap."""
        mine, theirs = self.box, other.box
        return min(mine.right, theirs.right) - max(mine.left, theirs.left)


class Layout:
    """A document's cells in reading order."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self.cells = [cell for page in pages for cell in _cells(page)]
        self.asides = [  # Stamps, watermarks and margin notes, which have no neighbours.
            Cell(page, list(words)[:_MOST_WORDS])
            for page in pages
            for _, words in groupby(page.asides, key=lambda word: word.size)
        ]
        self.codes = [code for page in pages for code in page.codes]
        self.first_page = self.cells[0].page if self.cells else None
        self.usual_size = median(cell.size for cell in self.cells) if self.cells else 1.0
        self.concepts = Counter(concept for cell in self.cells for concept in cell.concepts)

    def mentioning(self, *concepts: str) -> Iterator[Cell]:
        return (cell for cell in self.cells if not cell.concepts.isdisjoint(concepts))

    def is_on_an_end_page(self, cell: Cell) -> bool:
        return cell.page is self.first_page or cell.page is self.cells[-1].page

    def prominence(self, cell: Cell) -> float:
        """0 for the usual type size, rising to 1 at nearly twice that."""
        return min(max(cell.size / max(self.usual_size, 1.0) - 1.05, 0.0) / 0.7, 1.0)

    def prominence_as_heading(self, cell: Cell) -> float:
        """Beside much small print a table looks large, but a heading has its size to itself on its line."""
        prominence = self.prominence(cell)
        is_in_a_table = prominence and sum(abs(other.size - cell.size) < 0.1 for other in cell.row()) > 2
        return 0.0 if is_in_a_table else prominence


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _cells(page: Page) -> list[Cell]:
    runs = (run for row in _rows(page) for run in _runs(page, row))
    cells = [Cell(page, _without_letter_spacing(run)) for run in runs]
    _link_along_lines(cells)
    for index, cell in enumerate(cells):
        earlier = cells[max(index - _SEARCHED, 0) : index][::-1]
        cell.above = _nearest_in_column(cell, earlier)
        cell.below = _nearest_in_column(cell, cells[index + 1 : index + 1 + _SEARCHED])
        if cell.has_digit and (heading := _heading_to_the_left(cell, earlier)):
            cell.above, heading.below = heading, cell
    return cells


def _link_along_lines(cells: list[Cell]) -> None:
    for index, cell in enumerate(cells):
        for other in cells[index + 1 : index + 1 + _SEARCHED]:
            if other.top > cell.bottom + cell.height:
                break
            first, second = (cell, other) if cell.left < other.left else (other, cell)
            if first.left < second.left >= first.right - 1 and _share_a_line(first, second):
                if not first.after or second.left < first.after.left:
                    first.after = second
                if not second.before or first.right > second.before.right:
                    second.before = first


def _heading_to_the_left(cell: Cell, earlier: Sequence[Cell]) -> Cell | None:
    """A number set flush right may miss the heading that is set flush left in its column."""
    column_start = max(cell.before.right if cell.before else 0, cell.left - 0.3 * cell.page.width)
    floor = max(cell.above.bottom + cell.height / 2 if cell.above else 0, cell.top - 2.2 * cell.height)
    for other in earlier:
        if other.bottom < floor:
            break
        is_over = other.bottom < cell.bottom - cell.height / 2 and column_start < other.left < cell.left
        if (
            is_over
            and other.mentions
            and not other.has_digit
            and (not other.after or other.after.left > cell.right)
        ):
            return other if not other.below or other.below.top > cell.bottom else None
    return None


def _share_a_line(one: Cell, other: Cell) -> bool:
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    return shared > 0.4 * min(one.height, other.height) and 0.3 < one.height / other.height < 3.3


def _nearest_in_column(cell: Cell, others: Sequence[Cell]) -> Cell | None:
    """Of the nearest line's cells over or under `cell`, the one aligned with it, or else the widest."""
    best, widest = None, 0.0
    for other in others:
        if best and abs(other.bottom - best.bottom) > best.height / 2:
            break
        if (
            other.left < cell.right
            and other.right > cell.left
            and abs(other.bottom - cell.bottom) > cell.height / 2
        ):
            width = min(cell.right, other.right) - max(cell.left, other.left)
            width += cell.page.width if abs(other.left - cell.left) < 1 else 0
            if width > widest:
                best, widest = other, width
    return best


def _rows(page: Page) -> Iterator[list[Word]]:
    row: list[Word] = []
    for word in sorted((word for word in page.words if not _NO_WORD.fullmatch(word.text)), key=_middle):
        if row and _middle(word) - _middle(row[len(row) // 2]) > 0.35 * min(_height(word), _height(row[-1])):
            yield row
            row = []
        row.append(word)
    if row:
        yield row


def _runs(page: Page, row: list[Word]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in sorted(row, key=lambda word: word.box.left):
        if run and (len(run) == _MOST_WORDS or _are_apart(page, run[-1], word)):
            yield run
            run = []
        run.append(word)
    yield run


def _are_apart(page: Page, one: Word, next_one: Word) -> bool:
    gap = (next_one.box.left - one.box.right) * page.width
    smaller, larger = sorted((_height(one) * page.height, _height(next_one) * page.height))
    is_bridged = one.text in _BULLETS or next_one.text in _BULLETS
    return gap > (2 if is_bridged else CELL_GAP) * smaller or gap < -smaller or larger > 2 * smaller


def _without_letter_spacing(run: list[Word]) -> list[Word]:
    """I N V O I C E is one word."""
    letters = next(
        (index for index, word in enumerate(run) if len(word.text) > 1 or not word.text.isalpha()), len(run)
    )
    if letters < 4:
        return run
    first, last = run[0], run[letters - 1]
    text = "".join(word.text for word in run[:letters])
    return [
        Word(text, first.box._replace(right=last.box.right), first.size, first.bold, first.ocr_score),
        *run[letters:],
    ]


def _middle(word: Word) -> float:
    return (word.box.top + word.box.bottom) / 2


def _height(word: Word) -> float:
    return word.box.bottom - word.box.top
