"""Bank transfers, and what the files that carry them have in common."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from anyascii import anyascii

MAX_TRANSFER_ID = 15  # NACHA's limit, the tightest.


class BankFileError(Exception):
    """The transfers, though each is fine, do not fit in one file."""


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
class Origin:
    """The account that pays, and what its bank expects of a file."""

    account: PayeeAccount
    bic: str = ""
    town: str = ""
    country: str = ""
    sepa_version: str = "09"
    bank_name: str = ""
    company_id: str = ""
    immediate_origin: str = ""
    is_balanced: bool = False
    uses_crlf: bool = True


@dataclass(frozen=True, slots=True)
class TransferBatch:
    run_id: int
    created_at: datetime  # In the company's time zone.
    pay_on: date
    origin: Origin
    transfers: tuple[Transfer, ...]
    files_before: int = 0  # In this format, on the same day.

    @property
    def total(self) -> Decimal:
        return sum((transfer.amount for transfer in self.transfers), Decimal(0))

    def numbered(self) -> list[tuple[str, Transfer]]:
        return [(transfer_id(self.run_id, line), each) for line, each in enumerate(self.transfers, 1)]


def transfer_id(run_id: int, line: int) -> str:
    """What a bank quotes when it returns a transfer. A long one loses its prefix, never a digit."""
    name = f"IF-{run_id}-{line}"
    return name if len(name) <= MAX_TRANSFER_ID else name.removeprefix("IF-")


def set_off_reference(
    invoices: Sequence[str], credit_notes: Sequence[str], *, fits: Callable[[str], bool]
) -> str:
    """As many whole numbers as fit, and a count of the rest. Half a number could pass for another."""
    charged, credited = len(invoices), len(credit_notes)
    while True:
        text = (
            f"{_listed(invoices, charged, 'invoice')} less {_listed(credit_notes, credited, 'credit note')}"
        )
        if fits(text) or not charged:
            return text
        if charged > credited:
            charged -= 1
        else:
            credited -= 1


def to_bank_text(text: str, length: int | None, *, forbidden: re.Pattern[str]) -> str:
    """Spell it in ASCII and only then cut it, since one letter may become several."""
    return " ".join(forbidden.sub(" ", anyascii(text)).split())[:length].rstrip()


def _listed(numbers: Sequence[str], shown: int, noun: str) -> str:
    rest = len(numbers) - shown
    if not shown:
        return f"{rest} {noun}{'s' * (rest > 1)}"
    return ", ".join(numbers[:shown]) + (f" and {rest} more" if rest else "")
