"""A page's words in rows, and a row's words in phrases."""

from collections.abc import Iterator
from statistics import median

from extraction.document import Page, Word

SAME_ROW = 0.45  # Of a word's height: how far its middle may lie from the row's.
WORD_SPACE = 1.25  # Of a letter's width: a wider gap ends a cell.
WATERMARK = 3  # Times the page's usual height of a word.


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
