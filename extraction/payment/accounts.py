"""Tells which of a document's accounts are one and the same, and which are the buyer's."""

from dataclasses import replace

from extraction.hints import Buyer
from extraction.reading import PrintedAccount, Reading
from extraction.values.identifiers import compact


def distinct(accounts: list[PrintedAccount]) -> tuple[PrintedAccount, ...]:
    """The first printing of each. A bank code is no account of its own beside an account that contains it."""
    firsts: dict[tuple[str, str, str], PrintedAccount] = {}
    for account in accounts:
        firsts.setdefault((account.iban, account.bank_code, account.account_number), account)
    contained = {(code, "") for _, code, number in firsts if number}
    for iban, _, _ in firsts:
        contained |= _parts(iban)
    return tuple(
        account for (iban, *parts), account in firsts.items() if iban or tuple(parts) not in contained
    )


def without_own_accounts(reading: Reading, buyer: Buyer) -> Reading:
    own = set(map(compact, buyer.ibans))
    others = (a for a in reading.accounts if a.iban not in own and not any(holds(iban, a) for iban in own))
    return replace(reading, accounts=tuple(others))


def holds(iban: str, account: PrintedAccount) -> bool:
    return (account.bank_code, account.account_number) in _parts(iban)


def _parts(iban: str) -> set[tuple[str, str]]:
    return {(iban[8:14], iban[14:]), (iban[8:14], "")} if iban.startswith(("GB", "IE")) else set()
