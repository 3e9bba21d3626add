"""Check the bank accounts that an invoice prints against its supplier's accounts on file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from extraction.reading import PrintedAccount, Reading
from reviews.checks.rules.findings import Check, Finding, Remedy
from reviews.core.canonical import digest
from reviews.invoices.fields import InvoiceFields

if TYPE_CHECKING:
    from reviews.checks.context import InvoiceContext

SORT_CODE_DIGITS = 6
_MAX_PRINTED = 50


@dataclass(frozen=True, slots=True)
class AccountNumbers:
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
    def fields(self) -> tuple[str, ...]:
        """The invoice fields that hold such an account. Its findings are shown under the last."""
        return ("iban",) if self.iban else ("bank_code", "account_number")

    @property
    def is_american(self) -> bool:
        return len(self.bank_code) > SORT_CODE_DIGITS

    @property
    def domestic(self) -> tuple[str, str]:
        """A British or Irish IBAN contains its sort code and account number."""
        if self.iban.startswith(("GB", "IE")):
            return self.iban[8:14], self.iban[14:].lstrip("0")
        return self.bank_code, self.account_number.lstrip("0")

    def fits(self, on_file: "AccountNumbers") -> bool:
        """A part that the invoice leaves out is not compared."""
        if self.iban and on_file.iban:
            return self.iban == on_file.iban
        pairs = [pair for pair in zip(self.domestic, on_file.domestic, strict=True) if pair[0]]
        return bool(pairs) and all(ours == theirs for ours, theirs in pairs)


@dataclass(frozen=True, slots=True)
class AccountOnFile:
    """An account of the supplier that is not retired."""

    numbers: AccountNumbers
    holder: str = ""
    is_verified: bool = False
    is_first: bool = False  # The supplier has had no other account, except in the same import.


@dataclass(frozen=True, slots=True)
class AccountWarning:
    """An account is on file for other suppliers, or has been retired."""

    numbers: AccountNumbers
    other_suppliers: Sequence[str]
    retirements: Mapping[int, str]  # Who retired it, when and why, by the id of the account on file.

    def __str__(self) -> str:
        names = " and ".join(self.other_suppliers)
        shared = [f"{self.numbers} is on file for {names}."] if names else []
        return " ".join([*shared, *self.retirements.values()])

    @property
    def facts(self) -> str:
        """The warning without its wording, for a finding's parameters."""
        return ", ".join([*self.other_suppliers, *map(str, self.retirements)])


class BankAccountChanged(Check):
    """Many suppliers print several banks, so beside a trusted account another is asked about only once."""

    code = "bank_account_changed"
    label = "Different bank account"
    remedy = Remedy.WAIVE
    messages = {
        "unverified": (
            "{account} is not a verified account of {supplier}. "
            "Nothing is paid to it until a second person has verified it. {warning}"
        ),
        "others": (
            "The document also gives {listed}, "
            "which {supplier} does not have as a verified account. Nothing is paid there."
        ),
    }

    def run(self, context: "InvoiceContext") -> Iterator[Finding]:
        supplier, warnings = context.supplier, context.account_warnings
        # A supplier that collects its own money needs no account on file.
        if not (supplier and (supplier.is_paid_by_transfer or supplier.accounts or warnings)):
            return
        trusted = [each for each in context.printed_accounts if _is_trusted(each, supplier.accounts)]
        others = []
        for account in context.unverified_accounts:
            warning = warnings.get(account)
            if not warning and (account in trusted or (trusted and account.key in context.wording.known)):
                continue
            if warning or account in in_fields(context.details):
                facts = warning.facts if warning else ""
                params = {"account": account, "supplier": supplier.name, "warning_facts": facts}
                yield Finding(self, "unverified", account.fields[-1], params, {"warning": warning or ""})
            else:
                others.append(account)
        if others:
            params = {"accounts": ", ".join(map(str, others)), "supplier": supplier.name}
            extra = {"listed": " and ".join(map(str, others))}
            yield Finding(self, "others", others[0].fields[-1], params, extra)


def in_fields(details: InvoiceFields) -> list[AccountNumbers]:
    both = (AccountNumbers(iban=details.iban), AccountNumbers("", details.bank_code, details.account_number))
    return list(filter(None, both))


def on_document(details: InvoiceFields, reading: Reading | None) -> list[AccountNumbers]:
    """The accounts in the invoice's fields, then the others. A misreading that was corrected is left out."""
    found = in_fields(details)
    if reading:
        read = [reading.value(name) or "" for name in ("iban", "bank_code", "account_number")]
        as_read = (AccountNumbers(read[0]), AccountNumbers("", read[1], read[2]))
        found += [each for each in map(_numbers, reading.accounts[:_MAX_PRINTED]) if each not in as_read]
    return [each for index, each in enumerate(found) if not any(map(each.fits, found[:index]))]


def find_on_file(numbers: AccountNumbers, on_file: Sequence[AccountOnFile]) -> AccountOnFile | None:
    fitting = (account for account in on_file if numbers.fits(account.numbers))
    return max(fitting, key=lambda account: account.is_verified, default=None)


def is_verified(numbers: AccountNumbers, on_file: Sequence[AccountOnFile]) -> bool:
    return any(account.is_verified and numbers.fits(account.numbers) for account in on_file)


def _is_trusted(numbers: AccountNumbers, on_file: Sequence[AccountOnFile]) -> bool:
    account = find_on_file(numbers, on_file)
    return account is not None and (account.is_verified or account.is_first)


def _numbers(account: PrintedAccount) -> AccountNumbers:
    return (
        AccountNumbers(account.iban)
        if account.iban
        else AccountNumbers("", account.bank_code, account.account_number)
    )
