"""Value types for requests and responses. Input is validated strictly, and never guessed at."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from extraction.values.dates import YEARS
from reviews.core import money
from reviews.core.guards import MAX_NOTE_LENGTH
from reviews.core.text import one_line, storable
from reviews.invoices.fields import MAX_DESCRIPTION, MAX_LENGTHS

MAX_ID = 2**53 - 1  # The largest whole number that every JSON parser keeps exactly.
KEY_PATTERN = "^[!-~]{1,255}$"  # Of an Idempotency-Key.
DOWNLOAD = {"responses": {200: {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}}}
_AMOUNT = r"^-?[0-9]{1,12}(\.[0-9]{1,8})?$"


class InSchema(BaseModel):
    """Unknown fields are refused, so that a misspelt name is not silently ignored."""

    model_config = ConfigDict(extra="forbid")

    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}


class OutSchema(BaseModel):
    """Every field is always present, with null for no value."""

    model_config = ConfigDict(from_attributes=True)

    @classmethod
    def from_row(cls, row: object, **others: object) -> Self:
        """Each value is the row's attribute of that name, unless it is among `others`."""
        own = {name: getattr(row, name) for name in cls.model_fields if name not in others}
        return cls.model_validate(own | others)


def unchanged(**options: Any) -> Any:
    """The default of a value that may be left out of a change, whether or not it may be null."""
    return Field(None, **options)


def _check_text(text: str) -> str:
    if storable(text) != text.replace("\r", ""):
        raise ValueError("Text cannot contain control characters, such as NUL.")
    return text


def _clean_line(text: str) -> str:
    return one_line(_check_text(text), len(text))


def _check_amount(value: object) -> object:
    if not (isinstance(value, str) and re.fullmatch(_AMOUNT, value)):
        raise ValueError('Give a decimal string with at most 12 digits before the point, such as "119.00".')
    return value


def _parse_date(value: object) -> date:
    if not (isinstance(value, str) and re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", value)):
        raise ValueError('Give a date such as "2026-03-05".')
    if (day := date.fromisoformat(value)).year not in YEARS:
        raise ValueError(f"Give a date in the years {YEARS[0]} to {YEARS[-1]}.")
    return day


def _parse_timestamp(value: str) -> datetime:
    if not re.fullmatch(r"[0-9-]{10}T[0-9:.]{8,18}(Z|[+-][0-9:]{5})", value):
        raise ValueError('Give a time such as "2026-03-05T14:30:00Z". In a query, write + as %2B.')
    _parse_date(value[:10])
    return datetime.fromisoformat(value)


def _check_currency(code: str) -> str:
    if not money.is_known_currency(code):
        raise ValueError("Use a three-letter currency code, such as EUR or USD.")
    return code


ONE_LINE = AfterValidator(_clean_line)

Id = Annotated[int, Field(strict=True, ge=1, le=MAX_ID)]
QueryId = Annotated[int, Field(ge=1, le=MAX_ID)]
Flag = Annotated[bool, Field(strict=True)]
Revision = Annotated[int, Field(strict=True, ge=1, le=MAX_ID, description="The revision you last read.")]
Note = Annotated[str, Field(max_length=MAX_NOTE_LENGTH), AfterValidator(_check_text)]
RequiredNote = Annotated[str, Field(min_length=1, max_length=MAX_NOTE_LENGTH), AfterValidator(_check_text)]
Name = Annotated[str, Field(max_length=MAX_LENGTHS["supplier_name"]), ONE_LINE]
DocumentNumber = Annotated[str, Field(max_length=MAX_LENGTHS["invoice_number"]), ONE_LINE]
TaxId = Annotated[str, Field(max_length=MAX_LENGTHS["supplier_tax_id"]), ONE_LINE]
ShortText = Annotated[str, Field(max_length=50), ONE_LINE]
Description = Annotated[str, Field(max_length=MAX_DESCRIPTION), ONE_LINE]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Currency = Annotated[str, Field(pattern="^[A-Z]{3}$", examples=["EUR"]), AfterValidator(_check_currency)]
Day = Annotated[date, BeforeValidator(_parse_date)]
Timestamp = Annotated[datetime, BeforeValidator(_parse_timestamp)]
Password = Annotated[str, Field(max_length=200), AfterValidator(_check_text)]
Amount = Annotated[
    Decimal,
    BeforeValidator(_check_amount),
    WithJsonSchema({"type": "string", "format": "decimal", "pattern": _AMOUNT, "examples": ["119.00"]}),
]

BLANK_IS_NULL = BeforeValidator(lambda value: value or None)

NullableText = Annotated[str | None, BLANK_IS_NULL]
DecimalText = Annotated[
    str,
    BeforeValidator(lambda amount: f"{amount:f}"),
    WithJsonSchema({"type": "string", "format": "decimal"}),
]
Username = Annotated[str, BeforeValidator(lambda user: user.username)]


class Explanation(InSchema):
    note: RequiredNote


class Remark(InSchema):
    note: Note = ""


class Withdrawal(InSchema):
    revision: Revision
    note: RequiredNote


NO_REMARK = Remark()  # For an operation whose body may be left out.
