"""Pages of positioned words from plain text, set as a typewriter would."""

import re
from textwrap import dedent

from extraction.document import Box, Page, Word

LETTER, ROW, HEIGHT = 0.009, 0.016, 0.012


def typewrite(*texts):
    return tuple(Page(number, 595, 842, _words(text)) for number, text in enumerate(texts, 1))


def _words(text):
    return tuple(
        Word(word[0], Box(word.start() * LETTER, row * ROW, word.end() * LETTER, row * ROW + HEIGHT), 10)
        for row, line in enumerate(dedent(text).splitlines())
        for word in re.finditer(r"\S+", line)
    )
