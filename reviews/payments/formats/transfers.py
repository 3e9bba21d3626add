"""The transfers that every bank format takes as input, and helpers for their text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from anyascii import anyascii

MAX_TRANSFER_ID = 15  # NACHA's limit, which is the shortest.


class BankFileError(Exception):
    """The transfers cannot go in one file. The message is for the payer."""


@dataclass(frozen=True, slots=True)
class PayeeAccount:
    """An IBAN, or an account number with a US routing number or a UK sort code."""

    holder_name: str
    iban: str = ""
    routing_number: str = ""
    account_number: str = ""
    is_savings: bool = False

    @property
    def has_sort_code(self) -> bool:
        return len(self.routing_number) == 6


@dataclass(frozen=True, slots=True)
class Transfer:
    account: PayeeAccount
    currency: str
    amount: Decimal
    reference: str  # What the supplier sees on its statement.
    due_date: date | None = None


@dataclass(frozen=True, slots=True)
class TransferBatch:
    """The transfers of one payment run."""

    run_id: int
    created_at: datetime  # In the company's time zone.
    pay_on: date
    transfers: tuple[Transfer, ...]
    files_before: int = 0  # Made earlier today in this format; on the day of a restore, since the restore.
    first_run_after_restore: int | None = None  # Its id, if a backup was restored today.

    @property
    def total(self) -> Decimal:
        return sum((transfer.amount for transfer in self.transfers), Decimal(0))

    def numbered(self) -> list[tuple[str, Transfer]]:
        """Each transfer with its transfer id."""
        return [(transfer_id(self.run_id, line), each) for line, each in enumerate(self.transfers, 1)]


def transfer_id(run_id: int, line: int) -> str:
    """The id that a bank quotes when it returns a transfer. A long id loses its prefix, never a digit."""
    name = f"IF-{run_id}-{line}"
    return name if len(name) <= MAX_TRANSFER_ID else name.removeprefix("IF-")


def set_off_reference(
    invoices: Sequence[str], credit_notes: Sequence[str], *, fits: Callable[[str], bool]
) -> str:
    """List as many whole numbers as fit, and count the rest. A cut number could match another invoice."""
    charged, credited = len(invoices), len(credit_notes)
    while True:
        text = _list_numbers(invoices, charged, "invoice")
        text += f" less {_list_numbers(credit_notes, credited, 'credit note')}"
        if fits(text) or not charged:
            return text
        if charged > credited:
            charged -= 1
        else:
            credited -= 1


def to_bank_text(text: str, length: int | None, *, forbidden: re.Pattern[str]) -> str:
    """Transliterate to ASCII before cutting to length, since one letter may become several."""
    return " ".join(forbidden.sub(" ", anyascii(text)).split())[:length].rstrip()


def _list_numbers(numbers: Sequence[str], shown: int, noun: str) -> str:
    rest = len(numbers) - shown
    if not shown:
        return f"{rest} {noun}{'s' * (rest > 1)}"
    return ", ".join(numbers[:shown]) + (f" and {rest} more" if rest else "")
