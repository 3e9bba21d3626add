"""Signs of fraud: a look-alike sender, an odd amount and another company's invoice."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from email.utils import parseaddr

from rapidfuzz.distance import OSA

from extraction.reading import Kind
from reviews.checks.rules.findings import Code, Finding
from reviews.core import money
from reviews.core.text import is_similar_name
from reviews.invoices.fields import InvoiceFields

LEAST_HISTORY = 5  # Fewer invoices than these say nothing of what is usual.
_SHORTEST_DOMAIN = 7  # Shorter ones are a letter apart by chance.


@dataclass(frozen=True, slots=True)
class Background:
    """What an invoice is held against."""

    sender: str = ""  # The From header of its mail.
    known_senders: Collection[str] = ()  # The supplier's address, and those of its approved invoices.
    usual_totals: Sequence[Decimal] = ()
    unusual_multiple: int = 0  # None is unusual at 0.
    addressee: str = ""
    own_names: Sequence[str] = ()


def signs(details: InvoiceFields, background: Background) -> Iterator[Finding]:
    yield from _look_alike_sender(background)
    yield from _other_addressee(background)
    if details.kind == Kind.INVOICE and details.total:
        yield from _unusual_amount(details.total, details.currency, background)


def _look_alike_sender(background: Background) -> Iterator[Finding]:
    domain, known = _domain(background.sender), set(map(_domain, background.known_senders))
    if not domain or any(f".{domain}".endswith(f".{real}") for real in known):
        return
    if imitated := next((real for real in sorted(known) if _imitates(domain, real)), None):
        message = f"It was sent from {domain}, which looks like the supplier's {imitated} but is not."
        yield Finding(Code.SUSPICIOUS_SENDER, message)


def _domain(address: str) -> str:
    domain = parseaddr(address)[1].partition("@")[2].lower()
    with suppress(UnicodeError):
        return domain.encode("ascii").decode("idna")
    return domain


def _imitates(domain: str, real: str) -> bool:
    ending = ".".join(domain.split(".")[-len(real.split(".")) :])
    as_seen = [name.replace("rn", "m").replace("vv", "w") for name in (ending, real)]
    return len(real) >= _SHORTEST_DOMAIN and min(OSA.distance(ending, real), OSA.distance(*as_seen)) <= 1


def _other_addressee(background: Background) -> Iterator[Finding]:
    addressee, ours = background.addressee, background.own_names
    if addressee and ours and not any(is_similar_name(addressee, name) for name in ours):
        yield Finding(Code.OTHER_ADDRESSEE, f"It is addressed to {addressee}, not to {ours[0]}.")


def _unusual_amount(total: Decimal, currency: str, background: Background) -> Iterator[Finding]:
    usual, multiple = background.usual_totals, background.unusual_multiple
    if multiple and len(usual) >= LEAST_HISTORY and total > multiple * max(usual):
        message = (
            f"{money.show(total, currency)} is far above this supplier's recent invoices, "
            f"of which the largest was {money.show(max(usual), currency)}."
        )
        yield Finding(Code.UNUSUAL_AMOUNT, message, "total", basis=money.show(total, currency))
