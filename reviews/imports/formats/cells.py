"""Parses a table's cells. An ambiguous value is resolved from the rest of its column, or refused."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

from extraction.values.amounts import parse_amount, possible_amounts
from extraction.values.currencies import find_signs
from extraction.values.dates import DateOrder, find_dates, possible_dates
from extraction.values.text import fold, squash
from reviews.imports.formats.columns import VOCABULARY, Column, FoundTable
from reviews.imports.formats.tables import Cell, SheetRow, TableError

_MAX_VALUE_LENGTH = 60
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]"
)
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'([0-9=+@-].*)')  # The two ways to stop a spreadsheet converting.
_SHORTENED = re.compile(r"[0-9][.,][0-9]+E\+?[0-9]+|[0-9]E\+[0-9]+", re.IGNORECASE)
_SCIENTIFIC = re.compile(r"-?[0-9][.,](?P<digits>[0-9]+)E(?P<power>[+-]?[0-9]{1,2})", re.IGNORECASE)
_FAILED_FORMULA = re.compile(r"#(?:N/A|[A-Z/0]{3,6}[!?]|#+)")
_TIME = re.compile(r"[T ]+[0-9]{1,2}:[0-9:.]{2,12} ?(?:[AP]M|Z|UTC|[+-][0-9:]{2,5})?$", re.IGNORECASE)
_EMPTY_MARKERS = frozenset({"-", "–", "—", "n/a", "null"})


@dataclass(frozen=True, slots=True)
class TableNotation:
    """The user's choices of date order, decimal mark and encoding, used where the file is ambiguous."""

    date_order: DateOrder | None = None
    decimal_mark: str = ""
    encoding: str = ""


@dataclass(frozen=True, slots=True)
class ParsedRow:
    number: int
    values: dict[str, Any] = field(default_factory=dict)  # By column name, without empty cells.
    problem: str = ""


def parse_rows(table: FoundTable, notation: TableNotation) -> Iterator[ParsedRow]:
    resolved = replace(
        notation,
        date_order=notation.date_order or _detect_date_order(_texts_read_by(read_date, table)),
        decimal_mark=notation.decimal_mark or _detect_decimal_mark(_texts_read_by(read_amount, table)),
    )
    for row in table.rows:
        try:
            yield ParsedRow(row.number, dict(_parse_row(table, row, resolved)))
        except TableError as error:
            yield ParsedRow(row.number, problem=str(error))


def read_text(cell: Cell, notation: TableNotation) -> str:
    return str(cell)


def read_identifier(cell: Cell, notation: TableNotation) -> str:
    if isinstance(cell, date):
        raise TableError("has been turned into a date. Format the column as text, and enter it again.")
    is_truncated = cell.adjusted() >= 15 if isinstance(cell, Decimal) else _SHORTENED.fullmatch(cell)
    if is_truncated:
        raise TableError("has lost digits in a spreadsheet. Format the column as text, and enter it again.")
    return f"{cell:f}" if isinstance(cell, Decimal) else cell


def read_date(cell: Cell, notation: TableNotation) -> date:
    if isinstance(cell, date):
        return cell
    readings = possible_dates(_TIME.sub("", str(cell))) if len(str(cell)) <= _MAX_VALUE_LENGTH else ()
    if not readings and re.fullmatch("[0-9]{5}", str(cell)):
        raise TableError("is a spreadsheet's count of days. Format the column as dates, and save it again.")
    if not readings:
        raise TableError("is not a date. Write it like 2026-03-05.")
    if len(readings) > 1 and notation.date_order is None:
        either = " or ".join(f"{reading.day} {reading:%B %Y}" for reading in readings)
        raise TableError(f"could be {either}. Choose the date order, or write it like 2026-03-05.")
    return readings[-1 if notation.date_order is DateOrder.MONTH_FIRST else 0]


def read_amount(cell: Cell, notation: TableNotation) -> Decimal:
    if isinstance(cell, Decimal):
        return cell
    if match := _SCIENTIFIC.fullmatch(str(cell)):
        if len(match["digits"]) < int(match["power"]) + 2:
            raise TableError("has lost digits in a spreadsheet. Format the column as numbers.")
        return Decimal(match[0].replace(",", "."))
    readings = possible_amounts(cell) if isinstance(cell, str) and len(cell) <= _MAX_VALUE_LENGTH else ()
    if not readings:
        raise TableError("is not an amount. Write it like 1190.00.")
    if len(readings) > 1 and not notation.decimal_mark:
        raise TableError(f"could be {readings[0]} or {readings[1]}. Choose the decimal mark.")
    return parse_amount(str(cell), notation.decimal_mark) or readings[0]


def read_currency(cell: Cell, notation: TableNotation) -> str:
    signs = [sign for sign in find_signs(fold(str(cell))) if sign.end - sign.start == len(str(cell))]
    return (
        signs[0].currencies[0] if signs and len(signs[0].currencies) == 1 else str(cell).upper().rstrip(".")
    )


def read_days(cell: Cell, notation: TableNotation) -> int:
    match = re.fullmatch(
        r"(?:net ?)?([0-9]{1,3})(?:[.,]0+)?(?: ?(?:days?|tage|jours))?(?: net)?", fold(str(cell))
    )
    if not match or int(match[1]) > 365:
        raise TableError("is not a number of days up to 365.")
    return int(match[1])


def read_flag(cell: Cell, notation: TableNotation) -> bool:
    return _look_up_word("flag", cell) == "yes"


def read_payment_method(cell: Cell, notation: TableNotation) -> str:
    return _look_up_word("payment_method", cell)


def read_code_kind(cell: Cell, notation: TableNotation) -> str:
    return _look_up_word("kind", cell)


def format_value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,f}" if isinstance(value, Decimal) else str(value)


def _look_up_word(topic: str, cell: Cell) -> str:
    meanings: dict[str, list[str]] = VOCABULARY["words"][topic]
    for meaning, spellings in meanings.items():
        if squash(str(cell)) in map(squash, spellings):
            return meaning
    raise TableError(f"is not one of: {', '.join(spellings[0] for spellings in meanings.values())}.")


def _parse_row(table: FoundTable, row: SheetRow, notation: TableNotation) -> Iterator[tuple[str, object]]:
    if any(row.cells[table.width :]):
        raise TableError(
            "The row has more cells than there are headings. Quote any value that contains the separator."
        )
    for column in table.positions:
        cell = _clean_cell(table.cell(row, column))
        if cell != "":
            yield column.name, _parse_cell(cell, column, notation)
        elif column.required:
            raise TableError(f"The {column.label} is missing.")


def _parse_cell(cell: Cell, column: Column, notation: TableNotation) -> object:
    try:
        if len(str(cell)) > column.max_length:
            raise TableError(f"is longer than {column.max_length} characters.")
        if _FAILED_FORMULA.fullmatch(str(cell)):
            raise TableError("is a spreadsheet's error, not a value.")
        return column.read(cell, notation)
    except TableError as error:
        shown = "" if column.name in ("iban", "account_number") else f" “{str(cell)[:_MAX_VALUE_LENGTH]}”"
        raise TableError(f"The {column.label}{shown} {error}") from None


def _clean_cell(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    cell = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())
    if kept := _KEPT_AS_TEXT.fullmatch(cell):
        cell = kept[1] or kept[2] or ""
    return "" if cell.lower() in _EMPTY_MARKERS else cell


def _texts_read_by(reader: object, table: FoundTable) -> set[str]:
    columns = [column for column in table.positions if column.read is reader]
    cells = (table.cell(row, column) for column in columns for row in table.rows)
    return {cell for cell in cells if isinstance(cell, str) and len(cell) <= _MAX_VALUE_LENGTH}


def _detect_date_order(texts: set[str]) -> DateOrder | None:
    """The order that all unambiguous dates agree on. With none, full stops mean day first."""
    found = [printed for each in texts for printed in find_dates(fold(each)) if printed.mark]
    if shown := {printed.shows for printed in found if printed.shows}:
        return shown.pop() if len(shown) == 1 else None
    return DateOrder.DAY_FIRST if {printed.mark for printed in found} == {"."} else None


def _detect_decimal_mark(texts: set[str]) -> str:
    shown = {match[1] for each in texts if (match := re.search(r"([.,])[0-9]{1,2}(?![0-9.,])", each))}
    return shown.pop() if len(shown) == 1 else ""
