"""A run's transfers as they now stand."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from reviews.core import money
from reviews.payments.models import Payment, PaymentRun


@dataclass(frozen=True, slots=True)
class SentTransfer:
    payments: tuple[Payment, ...]

    @property
    def first(self) -> Payment:
        """It speaks for all: they share their line, status and currency. It is never a credit note."""
        return self.payments[0]

    @property
    def amount(self) -> Decimal:
        return sum((payment.amount for payment in self.payments), Decimal(0))

    @property
    def is_live(self) -> bool:
        return self.first.status in Payment.LIVE


def of(run: PaymentRun, *, line: int | None = None) -> list[SentTransfer]:
    payments = run.payments.select_related("invoice__supplier", "round__bank_account").order_by("line", "pk")
    chosen = payments if line is None else payments.filter(line=line)
    return [SentTransfer(tuple(group)) for _, group in groupby(chosen, key=lambda payment: payment.line)]


def totals(transfers: Iterable[SentTransfer]) -> list[tuple[str, Decimal]]:
    return money.sum_by_currency((transfer.first.currency, transfer.amount) for transfer in transfers)
