"""A run's transfers as they now stand, and the draft that tells a supplier what one of them settled."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from django.template.loader import render_to_string

from reviews.models import Company, Payment, PaymentRun, Role, User
from reviews.rules.text import one_line
from reviews.services import letters
from reviews.workflow.errors import RefusedError
from reviews.workflow.guards import require_role
from reviews.workflow.lock import write_lock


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


def transfers_of(run: PaymentRun, *, line: int | None = None) -> list[SentTransfer]:
    payments = run.payments.select_related("invoice__supplier", "round__bank_account").order_by("line", "pk")
    chosen = payments.filter(line=line) if line else payments
    return [SentTransfer(tuple(group)) for _, group in groupby(chosen, key=lambda payment: payment.line)]


def draft(*, run: PaymentRun, transfer: SentTransfer, author: User) -> letters.Letter:
    """Only ever to the address on file, since anyone can forge a sender."""
    company, supplier = Company.load(), transfer.first.invoice.supplier
    account = transfer.first.round.bank_account
    assert account is not None
    context = {
        "run": run,
        "transfer": transfer,
        "account_ending": (account.iban or account.account_number)[-4:],
        "author": author,
        "company": company,
    }
    return letters.Letter(
        recipient=supplier.email if supplier else "",
        subject=one_line(f"Remittance advice {transfer.first.transfer_id} from {company.name}", 200),
        body=render_to_string("payments/remittance.txt", context).strip(),
    )


def send(*, transfer: SentTransfer, letter: letters.Letter, actor: User) -> None:
    require_role(actor, Role.PAYER)
    with write_lock():
        if not Payment.objects.live().filter(pk=transfer.first.pk, run__void_asked_by=None).exists():
            raise RefusedError("This transfer has been returned, or its run is being voided.")
        letters.send(about=transfer.first.invoice, letter=letter, actor=actor)
