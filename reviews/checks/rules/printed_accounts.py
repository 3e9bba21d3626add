"""Compares the bank accounts that an invoice prints with its supplier's accounts on file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from extraction.reading import PrintedAccount, Reading
from reviews.checks.rules.findings import Code, Finding
from reviews.core.canonical import digest
from reviews.invoices.fields import InvoiceFields

SORT_CODE_DIGITS = 6
_MOST_PRINTED = 50


@dataclass(frozen=True, slots=True)
class Numbers:
    """What identifies a bank account: an IBAN, or a sort code or routing number and an account number."""

    iban: str = ""
    bank_code: str = ""
    account_number: str = ""

    def __str__(self) -> str:
        return self.iban or " / ".join(filter(None, (self.bank_code, self.account_number)))

    def __bool__(self) -> bool:
        return bool(str(self))

    @property
    def key(self) -> str:
        return digest(f"account|{self}")[:16]

    @property
    def is_american(self) -> bool:
        return len(self.bank_code) > SORT_CODE_DIGITS

    @property
    def domestic(self) -> tuple[str, str]:
        """A British or Irish IBAN contains its sort code and account number."""
        if self.iban.startswith(("GB", "IE")):
            return self.iban[8:14], self.iban[14:].lstrip("0")
        return self.bank_code, self.account_number.lstrip("0")

    def fits(self, on_file: "Numbers") -> bool:
        """A part that the invoice leaves out is not compared."""
        if self.iban and on_file.iban:
            return self.iban == on_file.iban
        pairs = [pair for pair in zip(self.domestic, on_file.domestic, strict=True) if pair[0]]
        return bool(pairs) and all(ours == theirs for ours, theirs in pairs)


@dataclass(frozen=True, slots=True)
class OnFile:
    """An account of the supplier that is not retired."""

    numbers: Numbers
    holder: str = ""
    is_verified: bool = False
    is_first: bool = False  # The supplier has had no other, but for any that were imported with it.


def in_fields(details: InvoiceFields) -> list[Numbers]:
    both = (Numbers(iban=details.iban), Numbers("", details.bank_code, details.account_number))
    return list(filter(None, both))


def printed(details: InvoiceFields, reading: Reading | None) -> list[Numbers]:
    """Those in the invoice's fields first. Where a reviewer has corrected a field, the misreading is gone."""
    found = in_fields(details)
    if reading:
        read = [reading.value(name) or "" for name in ("iban", "bank_code", "account_number")]
        as_read = (Numbers(read[0]), Numbers("", read[1], read[2]))
        found += [each for each in map(_numbers, reading.accounts[:_MOST_PRINTED]) if each not in as_read]
    return [each for index, each in enumerate(found) if not any(map(each.fits, found[:index]))]


def find(numbers: Numbers, accounts: Sequence[OnFile]) -> OnFile | None:
    fitting = (account for account in accounts if numbers.fits(account.numbers))
    return max(fitting, key=lambda account: account.is_verified, default=None)


def unverified(accounts: Sequence[Numbers], on_file: Sequence[OnFile]) -> list[Numbers]:
    return [each for each in accounts if not ((found := find(each, on_file)) and found.is_verified)]


def check(
    details: InvoiceFields,
    accounts: Sequence[Numbers],
    on_file: Sequence[OnFile],
    *,
    supplier_name: str,
    seen_before: Collection[str],
    alarms: Mapping[Numbers, str],
) -> Iterator[Finding]:
    """`alarms` says of some accounts who retired them, or which other supplier has them on file.

    Many suppliers print several banks. Beside a trusted account, another is asked about only once.
    """
    trusted = [
        each for each in accounts if (found := find(each, on_file)) and (found.is_verified or found.is_first)
    ]
    others = []
    for each in unverified(accounts, on_file):
        if each not in alarms and (each in trusted or (trusted and each.key in seen_before)):
            continue
        if each not in alarms and each not in in_fields(details):
            others.append(each)
            continue
        message = (
            f"{each} is not a verified account of {supplier_name}. "
            f"Nothing is paid to it until a second person has verified it. {alarms.get(each, '')}"
        )
        yield Finding(Code.BANK_ACCOUNT_CHANGED, message.strip(), "iban" if each.iban else "account_number")
    if others:
        message = (
            f"The document also gives {' and '.join(map(str, others))}, "
            f"which {supplier_name} does not have as a verified account. Nothing is paid there."
        )
        yield Finding(Code.BANK_ACCOUNT_CHANGED, message, "iban" if others[0].iban else "account_number")


def _numbers(account: PrintedAccount) -> Numbers:
    return Numbers(account.iban) if account.iban else Numbers("", account.bank_code, account.account_number)
