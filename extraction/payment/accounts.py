"""Removes repeated bank accounts, and the buyer's own, from a reading."""

from dataclasses import replace

from extraction.hints import Buyer
from extraction.reading import PrintedAccount, Reading
from extraction.values.identifiers import compact


def distinct_accounts(accounts: list[PrintedAccount]) -> tuple[PrintedAccount, ...]:
    """The first printing of each account. A bare bank code is dropped if another account contains it."""
    firsts: dict[tuple[str, str, str], PrintedAccount] = {}
    for account in accounts:
        firsts.setdefault((account.iban, account.bank_code, account.account_number), account)
    contained = {(code, "") for _, code, number in firsts if number}
    for iban, _, _ in firsts:
        contained |= _domestic_parts(iban)
    return tuple(
        account for (iban, *parts), account in firsts.items() if iban or tuple(parts) not in contained
    )


def without_own_accounts(reading: Reading, buyer: Buyer) -> Reading:
    own = set(map(compact, buyer.ibans))
    others = (
        a for a in reading.accounts if a.iban not in own and not any(iban_contains(iban, a) for iban in own)
    )
    return replace(reading, accounts=tuple(others))


def without_iban_fingerprints(reading: Reading) -> Reading:
    """A factor collects for many suppliers, so its account identifies none of them."""
    return replace(reading, fingerprints=tuple(f for f in reading.fingerprints if not f.startswith("iban:")))


def iban_contains(iban: str, account: PrintedAccount) -> bool:
    return (account.bank_code, account.account_number) in _domestic_parts(iban)


def _domestic_parts(iban: str) -> set[tuple[str, str]]:
    return {(iban[8:14], iban[14:]), (iban[8:14], "")} if iban.startswith(("GB", "IE")) else set()
