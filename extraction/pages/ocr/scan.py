"""Reads a whole page, or parts of one, by OCR."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

import numpy as np
from PIL import Image

from extraction.boxes import area, shared_area
from extraction.document import Box, Page, Word
from extraction.pages.files import DocumentFile
from extraction.pages.geometry import turn_picture, turned_box, turned_size
from extraction.pages.ocr.engine import Floats, Pixels, find_lines
from extraction.pages.ocr.missed_text import find_missed_text
from extraction.pages.ocr.orientation import find_turn
from extraction.pages.ocr.strips import cut_strip, extent, oriented
from extraction.pages.ocr.words import read_words
from extraction.pages.payment_codes import codes_in_picture
from extraction.pages.words import ASCENT, DESCENT

# Lines are found in a reduced copy, and then read from the sharper one.
_SHORTER_SIDE = 1680  # Pixels: A4 at about 200 dpi.
_MOST_PIXELS = 8_000_000
_FINDING_SCALE = 0.6
_LONGEST_SIDE = 6000
_SLIGHT_SKEW = 3  # Degrees. Beyond this, lines are found again on the straightened page.
_ASKEW = 12  # Degrees from level at which a line is a stamp or a watermark.
_MOST_LINES = 600
_LEAST_SCORE = 0.4
_LEAST_MISSED_SCORE = 0.9


def _draw_for_ocr(file: DocumentFile, number: int) -> Image.Image:
    width, height = file.size(number)
    scale = min(
        _SHORTER_SIDE / min(width, height),
        _LONGEST_SIDE / max(width, height),
        (_MOST_PIXELS / (width * height)) ** 0.5,
    )
    return file.draw(number, scale, grey=True)


def read_page(file: DocumentFile, known: Page) -> Page:
    """`known` holds what the text layer gave, if anything. OCR fills in the rest."""
    picture = _draw_for_ocr(file, known.number)
    lines = find_lines(picture, _FINDING_SCALE)
    turn = find_turn(np.asarray(picture), lines)
    if known.words and abs((turn - known.turn + 180) % 360 - 180) < _SLIGHT_SKEW:
        turn = known.turn
    else:
        known = Page(known.number, *turned_size(*file.size(known.number), turn), (), turn)
    page = replace(known, codes=codes_in_picture(picture, turn))
    if _SLIGHT_SKEW < turn < 360 - _SLIGHT_SKEW:
        picture, turn = turn_picture(picture, turn), 0.0
        lines = find_lines(picture, _FINDING_SCALE)
    pixels = np.asarray(picture)
    page = _add_words(page, pixels, lines, turn, _LEAST_SCORE)
    return _add_words(page, pixels, find_missed_text(pixels, lines), turn, _LEAST_MISSED_SCORE)


def read_regions(file: DocumentFile, page: Page, regions: Sequence[Box]) -> Page:
    picture = turn_picture(_draw_for_ocr(file, page.number), page.turn)
    lines = []
    for region in regions:
        left, top, right, bottom = (
            round(edge * side) for edge, side in zip(region, picture.size * 2, strict=True)
        )
        found = find_lines(picture.crop((left, top, right, bottom)), _FINDING_SCALE)
        lines += [line + np.array([left, top], np.float32) for line in found]
    unread = [line for line in lines if _share_read(page, line, picture.size) < 0.7]
    return _add_words(page, np.asarray(picture), unread, 0.0, _LEAST_SCORE)


def _share_read(page: Page, line: Floats, size: tuple[int, int]) -> float:
    """How much of the middle of a line lies under the page's words."""
    left, top, right, bottom = turned_box(line.tolist(), *size, 0)
    inset = (bottom - top) / 3
    return _share_covered(Box(left, top + inset, right, bottom - inset), [word.box for word in page.words])


def _add_words(page: Page, picture: Pixels, lines: list[Floats], turn: float, least_score: float) -> Page:
    """`turn` is the rotation that still has to be applied to `picture` to match `page`."""
    known = [word.box for word in page.words] + [code.box for code in page.codes]
    words: list[Word] = []
    asides: list[Word] = []
    for found in lines[:_MOST_LINES]:
        line = oriented(found, turn)
        read, is_aside = _read_line(page, picture, line, turn)
        legible = [word for word in read if (word.ocr_score or 0) >= least_score]
        if is_aside:
            asides += [
                word for word in legible if _share_covered(word.box, [old.box for old in page.asides]) < 0.3
            ]
        else:
            words += [word for word in legible if _share_covered(word.box, known) < 0.3]
    return replace(page, words=tuple(_without_logos([*page.words, *words])), asides=(*page.asides, *asides))


def _without_logos(words: list[Word]) -> list[Word]:
    """The model reads an emblem as an ideograph. On a page where no two stand together it is not one."""
    if any(sum(map(_is_ideograph, word.text)) > 1 for word in words):
        return words
    cleaned = (
        replace(word, text="".join(filterfalse(_is_ideograph, word.text))) if word.ocr_score else word
        for word in words
    )
    return [word for word in cleaned if word.text]


def _is_ideograph(character: str) -> bool:
    return unicodedata.east_asian_width(character) == "W"


def _read_line(page: Page, picture: Pixels, line: Floats, turn: float) -> tuple[list[Word], bool]:
    length, height = extent(line)
    if height > 2.5 * length:  # Vertical text, unless it is a lone 1.
        ways = [_words_of_line(page, picture, np.roll(line, shift, axis=0), turn) for shift in (1, -1)]
        best = max(ways, key=lambda words: sum(len(word.text) * (word.ocr_score or 0) ** 4 for word in words))
        if sum(len(word.text) for word in best) > 2:
            return best, True
    across, down = line[1] - line[0]
    lean = abs((np.degrees(np.arctan2(down, across)) - turn + 180) % 360 - 180)
    return _words_of_line(page, picture, line, turn), bool(lean > _ASKEW and length > 2 * height)


def _words_of_line(page: Page, picture: Pixels, line: Floats, turn: float) -> list[Word]:
    height, width = picture.shape
    strip = cut_strip(picture, line)
    points = strip.scale * page.width / turned_size(width, height, turn)[0]
    words = []
    for word in read_words(strip.pixels):
        top, bottom = word.baseline - ASCENT * word.size, word.baseline + DESCENT * word.size
        box = turned_box(strip.corners(word.left, top, word.right, bottom), width, height, turn)
        words.append(Word(word.text, box, round(word.size * points, 1), ocr_score=round(word.score, 3)))
    return words


def _share_covered(box: Box, others: list[Box]) -> float:
    return sum(shared_area(box, other) for other in others) / area(box) if area(box) else 1.0
