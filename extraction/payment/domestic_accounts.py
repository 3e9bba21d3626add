"""Finds UK sort codes and US routing numbers on a page, each with its account number."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stdnum.us import rtn

from extraction.fields.cells import Cell, Span
from extraction.fields.layout import Layout
from extraction.reading import PrintedAccount

_NUMBER_WORD = r"(?:\.? ?(?:number|num|nbr|no|nr|code)\b|\.? ?#)?"
_TO_VALUE = r"(?: ?\([^)]{1,30}\))?[\s.:#=-]*"
_SORT_LABEL = re.compile(r"\b(?:sort(?:ing)?[ -]?code|s/c|sc|nsc|sort|branch code)\b")
_ROUTING_LABEL = re.compile(r"\b(?:routing|aba|rtn|r/t|fedwire)\b")
_ACCOUNT_LABEL = re.compile(
    rf"\b(?:account|acct|acc|a/c|ac|checking|dda|konto(?:nummer)?|compte|cuenta){_NUMBER_WORD}(?![a-z])"
)
_NOT_A_BANK_ACCOUNT = re.compile(r"\b(?:customer|client|your|billing|trade|sales|cust|member)\W+$")
_SORT_CODE = re.compile(r"(?<![\d/.-])\d\d(?P<mark>[ .-]?| - )\d\d(?P=mark)\d\d(?![\d/]|[.-]\d)")
_ROUTING = re.compile(r"(?<![\d-])(?:\d{9}|\d{3}[ -]\d{3}[ -]\d{3}|\d{4}[ -]\d{4}[ -]\d)(?!-?\d)")
_UK_ACCOUNT = re.compile(r"(?:\d{7,8}|\d{4}[ -]\d{4}|\d\d(?: \d\d){3})(?![\w/]|[.,-]\d)")
_US_ACCOUNT = re.compile(r"(?:\d{4,17}|\d{2,6}(?:[ -]\d{1,7}){1,4})(?![\w/]|[.,-]\d)")
_BOTH = re.compile(r"(?<![\d-])(\d\d-\d\d-\d\d)[ ,/]{1,3}(\d{8})\b")
_BETWEEN = re.compile(r"[^\d*]{0,32}")  # As in "routing number for wires: ".
_REACH = 6  # Line heights between a bank code and its account number.


class DomesticAccount(NamedTuple):
    code: Span
    number: Span | None

    @property
    def bank_code(self) -> str:
        return re.sub(r"\D", "", self.code.text)

    @property
    def account_number(self) -> str:
        digits = re.sub(r"\D", "", self.number.text) if self.number else ""
        return digits.zfill(8) if digits and len(self.bank_code) == 6 else digits

    @property
    def account(self) -> PrintedAccount:
        span = self.number or self.code
        return PrintedAccount("", self.bank_code, self.account_number, span.cell.page.number, span.box)

    @property
    def is_valid(self) -> bool:
        return len(self.bank_code) == 6 or bool(rtn.is_valid(self.bank_code))


def find_domestic_accounts(layout: Layout) -> Iterator[DomesticAccount]:
    cells = (*layout.cells, *layout.asides)
    for index, cell in enumerate(cells):
        codes = [*_bank_codes(cell, _SORT_LABEL, _SORT_CODE), *_bank_codes(cell, _ROUTING_LABEL, _ROUTING)]
        for code in codes:
            shape = _UK_ACCOUNT if sum(map(str.isdigit, code.text)) == 6 else _US_ACCOUNT
            near = (other for other in cells[max(index - 30, 0) : index + 30] if other.page is cell.page)
            numbers = [
                number for other in near for number in _account_numbers(other, shape) if number != code
            ]
            nearest = min(numbers, key=lambda number: _distance(code, number), default=None)
            if following := shape.match(code.cell.folded, _skip(code.cell, code.end, r"[ ,/]{1,3}")):
                nearest = Span(code.cell, *following.span())
            yield DomesticAccount(code, nearest if nearest and _distance(code, nearest) < _REACH else None)
        if not codes and cell.has_digit and cell.concepts & {"bank", "payee", "pay"}:
            for both in _BOTH.finditer(cell.folded):
                yield DomesticAccount(Span(cell, *both.span(1)), Span(cell, *both.span(2)))


def _bank_codes(cell: Cell, label: re.Pattern[str], shape: re.Pattern[str]) -> Iterator[Span]:
    spans = []
    for found in label.finditer(cell.folded):
        for other, start in _value_starts(cell, found.end()):
            if value := shape.match(
                other.folded, _skip(other, start, _BETWEEN.pattern if other is cell else "")
            ):
                is_vague = found[0] in {"sc", "sort", "branch code"}  # SC123456 is a Scottish company.
                if not is_vague or "-" in value[0]:
                    spans.append(Span(other, *value.span()))
                break
    yield from dict.fromkeys(spans)


def _account_numbers(cell: Cell, shape: re.Pattern[str]) -> Iterator[Span]:
    for found in _ACCOUNT_LABEL.finditer(cell.folded):
        if not _NOT_A_BANK_ACCOUNT.search(cell.folded, max(found.start() - 12, 0), found.start()):
            for other, start in _value_starts(cell, found.end()):
                if value := shape.match(
                    other.folded, _skip(other, start, rf"{_NUMBER_WORD}(?: is)?{_TO_VALUE}")
                ):
                    yield Span(other, *value.span())
                    break


def _value_starts(cell: Cell, end: int) -> Iterator[tuple[Cell, int]]:
    """Where a label's value may begin: after it or, if nothing follows it, in the next cell or line."""
    yield cell, end
    if not re.search(r"[\d*]", cell.text[end:]) and len(cell.text) - end < 24:
        yield from ((other, 0) for other in (cell.after, cell.close_below(1.5)) if other)


def _skip(cell: Cell, start: int, pattern: str) -> int:
    skipped = re.compile(pattern).match(cell.folded, start)
    return skipped.end() if skipped else start


def _distance(code: Span, number: Span) -> float:
    """In line heights. A step across the page counts for less than one down it, and one back for more."""
    one, other = code.box, number.box
    page, height = code.cell.page, code.cell.height
    down, across = (other.top - one.top) * page.height, abs(other.left - one.left) * page.width
    return (abs(down) + across / 12) / height + (0.1 if down < -1 else 0)
