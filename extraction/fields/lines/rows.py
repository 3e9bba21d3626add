"""A page's words as rows of cells, with the figures that stand in them."""

from collections.abc import Sequence
from dataclasses import dataclass

from extraction.boxes import enclosing
from extraction.document import Box, Page
from extraction.fields.lines.figures import Figure, find_figures
from extraction.phrases import level_words, phrases
from extraction.values.text import count_letters


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    box: Box

    @property
    def is_prose(self) -> bool:
        return count_letters(self.text) >= 2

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
                    cells.append(
                        Cell(" ".join(word.text for word in rest), enclosing(word.box for word in rest))
                    )
            box, bold = enclosing(word.box for word in words), words[-1].bold
            rows.append(Row(len(rows), page.number, box, bold, tuple(cells), tuple(figures)))
    return rows
