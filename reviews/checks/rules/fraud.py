"""Fraud checks: a look-alike sender, an unusual amount, and an invoice for another company."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from email.utils import parseaddr
from typing import TYPE_CHECKING

from rapidfuzz.distance import OSA

from extraction.reading import Kind
from reviews.checks.rules.findings import Check, Finding, Remedy
from reviews.core import money
from reviews.core.text import is_similar_name, one_line

if TYPE_CHECKING:
    from reviews.checks.context import InvoiceContext

MIN_HISTORY = 5  # Fewer invoices than this say nothing of what is usual.
_SHORTEST_DOMAIN = 7  # Shorter domains are a letter apart by chance.


@dataclass(frozen=True, slots=True)
class FraudHistory:
    sender: str = ""  # The From header of the invoice's mail.
    known_senders: Collection[str] = ()  # The supplier's address, and those of its approved invoices.
    usual_totals: Sequence[Decimal] = ()


class SuspiciousSender(Check):
    code = "suspicious_sender"
    label = "Look-alike sender"
    remedy = Remedy.WAIVE
    messages = {"default": "The email came from {domain}, which looks like the supplier's {real} but is not."}

    def run(self, context: "InvoiceContext") -> Iterator[Finding]:
        return self.compare(context.fraud_history)

    def compare(self, history: FraudHistory) -> Iterator[Finding]:
        domain, known = _domain(history.sender), set(map(_domain, history.known_senders))
        if not domain or any(f".{domain}".endswith(f".{real}") for real in known):
            return
        if imitated := next((real for real in sorted(known) if _imitates(domain, real)), None):
            yield Finding(self, params={"domain": domain, "real": imitated})


class UnusualAmount(Check):
    code = "unusual_amount"
    label = "Unusual amount"
    remedy = Remedy.WAIVE
    messages = {"default": "{total} is far above this supplier's recent invoices. The largest was {largest}."}

    def run(self, context: "InvoiceContext") -> Iterator[Finding]:
        details, usual = context.details, context.fraud_history.usual_totals
        multiple = context.controls.unusual_multiple  # 0 turns the check off.
        if details.kind != Kind.INVOICE or not (details.total and multiple) or len(usual) < MIN_HISTORY:
            return
        if details.total > multiple * max(usual):
            total, largest = (money.show(amount, details.currency) for amount in (details.total, max(usual)))
            yield Finding(self, field="total", params={"total": total}, extra={"largest": largest})


class OtherAddressee(Check):
    code = "other_addressee"
    label = "Addressed to another company"
    remedy = Remedy.WAIVE
    messages = {"default": "The invoice is addressed to {addressee}, not to {company}."}

    def run(self, context: "InvoiceContext") -> Iterator[Finding]:
        if context.reading and context.company.name:
            names = context.controls.own_names(context.company)
            yield from self.compare(one_line(context.reading.addressee, 200), names)

    def compare(self, addressee: str, own_names: Sequence[str]) -> Iterator[Finding]:
        if addressee and own_names and not any(is_similar_name(addressee, name) for name in own_names):
            yield Finding(self, params={"addressee": addressee, "company": own_names[0]})


def _domain(address: str) -> str:
    domain = parseaddr(address)[1].partition("@")[2].lower()
    with suppress(UnicodeError):
        return domain.encode("ascii").decode("idna")
    return domain


def _imitates(domain: str, real: str) -> bool:
    ending = ".".join(domain.split(".")[-len(real.split(".")) :])
    as_seen = [name.replace("rn", "m").replace("vv", "w") for name in (ending, real)]
    return len(real) >= _SHORTEST_DOMAIN and min(OSA.distance(ending, real), OSA.distance(*as_seen)) <= 1
