"""Bank transfers, and the plain CSV file that lists them."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from datetime import date
from decimal import Decimal

from reviews.formats.spreadsheet import csv_lines


@dataclass(frozen=True, slots=True)
class Transfer:
    payment_id: str
    payee: str
    iban: str
    routing_number: str
    account_number: str
    currency: str
    amount: Decimal
    reference: str
    due_date: date | None


def write_csv(transfers: Iterable[Transfer]) -> bytes:
    return b"".join(csv_lines([field.name for field in fields(Transfer)], map(astuple, transfers)))
