"""Groups a page's words into rows, and a row's words into phrases."""

from collections.abc import Iterator
from statistics import median

from extraction.document import Page, Word

_SAME_ROW = 0.45  # Of a word's height: how far its middle may lie from the row's.
_WORD_SPACE = 1.25  # Of a letter's width: a wider gap ends a cell.
_WATERMARK = 3  # Times the page's usual height of a word.


def words_by_row(page: Page) -> Iterator[list[Word]]:
    words = [word for word in page.words if word.text and word.box.bottom > word.box.top]
    if not words:
        return
    tallest = _WATERMARK * median(word.box.bottom - word.box.top for word in words)
    row: list[Word] = []
    level = 0.0
    for word in sorted(words, key=lambda word: word.box.top + word.box.bottom):
        height, middle = word.box.bottom - word.box.top, (word.box.top + word.box.bottom) / 2
        if height > tallest:
            continue
        if row and middle - level > _SAME_ROW * height:
            yield sorted(row, key=lambda word: word.box.left)
            row = []
        row.append(word)
        level += (middle - level) / len(row)
    yield sorted(row, key=lambda word: word.box.left)


def split_phrases(words: list[Word]) -> Iterator[list[Word]]:
    phrase = [words[0]]
    for word in words[1:]:
        last = phrase[-1]
        widths = last.box.right - last.box.left + word.box.right - word.box.left
        if word.box.left - last.box.right > _WORD_SPACE * widths / (len(last.text) + len(word.text)):
            yield phrase
            phrase = []
        phrase.append(word)
    yield phrase
