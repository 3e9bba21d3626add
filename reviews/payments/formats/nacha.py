"""US ACH credits as a NACHA file of one CCD batch: records of 94 characters, in blocks of ten."""

import re
import string
from dataclasses import dataclass
from decimal import Decimal

from reviews.payments.formats.transfers import (
    BankFileError,
    PayeeAccount,
    Transfer,
    TransferBatch,
    to_bank_text,
)

RECORD, BLOCK = 94, 10
MAX_REMITTANCE = 80
MAX_AMOUNT, MAX_TOTAL = Decimal("99999999.99"), Decimal("9999999999.99")
MODIFIERS = string.ascii_uppercase + string.digits  # They tell one day's files apart.
_FORBIDDEN = re.compile(r"[^!-~]|[*\\~]")  # The last three are separators to a bank's EDI software.
_BATCH_NUMBER = "0000001"
_LOST_FILES = 10


@dataclass(frozen=True, slots=True)
class _Entry:
    account: PayeeAccount
    cents: int
    identifier: str
    remittance: str = ""
    is_debit: bool = False

    @property
    def code(self) -> str:
        return ("3" if self.account.is_savings else "2") + ("7" if self.is_debit else "2")


def objection(transfer: Transfer) -> str:
    """Why the network would not take the transfer; empty if it would."""
    if transfer.currency != "USD":
        return f"It is in {transfer.currency}, and ACH carries only US dollars."
    if transfer.account.has_sort_code:
        return "Its bank account has a UK sort code, which ACH cannot reach. A CSV file can carry it."
    if not transfer.account.routing_number:
        return "Its bank account has no US routing number."
    if transfer.amount > MAX_AMOUNT:
        return f"An ACH transfer can be at most {MAX_AMOUNT:,} USD."
    if not spell(transfer.account.holder_name, 22):
        return "Its account holder's name has no letter that a bank file can carry."
    return ""


def fits_reference(text: str) -> bool:
    return len(spell(text)) <= MAX_REMITTANCE


def place_after_a_restore(run_id: int, files_since: int) -> int:
    """The modifier's place on the day of a restore, when files that were lost may have had the first ones.

    `run_id` is the first after the restore, which differs from one restore to the next.
    """
    spare = len(MODIFIERS) - _LOST_FILES
    return _LOST_FILES + (run_id + files_since) % spare if files_since < spare else len(MODIFIERS)


def spell(text: str, length: int | None = None) -> str:
    return to_bank_text(text, length, forbidden=_FORBIDDEN).upper()


def write(batch: TransferBatch) -> bytes:
    origin, entries = batch.origin, _entries(batch)
    service_class, our_bank = "200" if origin.is_balanced else "220", origin.account.routing_number[:8]
    company_id = _text(origin.company_id, 10)
    details = [record for n, entry in enumerate(entries, 1) for record in _details(entry, our_bank, n)]
    entry_hash = sum(int(entry.account.routing_number[:8]) for entry in entries) % 10**10
    debits, credits_ = (sum(e.cents for e in entries if e.is_debit is side) for side in (True, False))
    controls = f"{entry_hash:010}{debits:012}{credits_:012}"
    blocks = -(-(len(details) + 4) // BLOCK)
    records = [
        _file_header(batch),
        f"5{service_class}{_text(origin.account.holder_name, 16)}{'':20}{company_id}CCD{'PAYABLES':10}"
        f"{'':6}{batch.pay_on:%y%m%d}{'':3}1{our_bank}{_BATCH_NUMBER}",
        *details,
        f"8{service_class}{len(details):06}{controls}{company_id}{'':25}{our_bank}{_BATCH_NUMBER}",
        f"9{1:06}{blocks:06}{len(details):08}{controls}{'':39}",
    ]
    records += ["9" * RECORD] * (blocks * BLOCK - len(records))
    return "".join(record + ("\r\n" if origin.uses_crlf else "\n") for record in records).encode("ascii")


def _entries(batch: TransferBatch) -> list[_Entry]:
    if batch.total > (limit := MAX_AMOUNT if batch.origin.is_balanced else MAX_TOTAL):
        raise BankFileError(
            f"A NACHA file for this account can hold at most {limit:,} USD. Make smaller runs."
        )
    if reason := next(filter(None, map(objection, batch.transfers)), ""):
        raise BankFileError(f"A transfer does not fit in a NACHA file. {reason}")
    entries = [
        _Entry(transfer.account, int(transfer.amount * 100), name, spell(transfer.reference, MAX_REMITTANCE))
        for name, transfer in batch.numbered()
    ]
    if batch.origin.is_balanced:
        entries.append(_Entry(batch.origin.account, int(batch.total * 100), "OFFSET", is_debit=True))
    return entries


def _file_header(batch: TransferBatch) -> str:
    if batch.files_before >= len(MODIFIERS):
        raise BankFileError(
            f"A bank takes at most {len(MODIFIERS)} NACHA files a day. Make this one tomorrow."
        )
    origin = batch.origin
    return (
        f"101 {origin.account.routing_number}{origin.immediate_origin or origin.company_id:>10}"
        f"{batch.created_at:%y%m%d%H%M}{MODIFIERS[batch.files_before]}{RECORD:03}{BLOCK}1"
        f"{_text(origin.bank_name, 23)}{_text(origin.account.holder_name, 23)}{batch.run_id % 10**8:08}"
    )


def _details(entry: _Entry, our_bank: str, number: int) -> list[str]:
    account = entry.account
    detail = (
        f"6{entry.code}{account.routing_number}{account.account_number:17}{entry.cents:010}"
        f"{_text(entry.identifier, 15)}{_text(account.holder_name, 22)}{'':2}"
        f"{bool(entry.remittance):d}{our_bank}{number:07}"
    )
    return [detail, f"705{entry.remittance:80}0001{number:07}"] if entry.remittance else [detail]


def _text(text: str, length: int) -> str:
    return spell(text, length).ljust(length)
