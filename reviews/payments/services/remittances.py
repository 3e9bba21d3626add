"""The draft that tells a supplier what a transfer settled, and sending it."""

from django.template.loader import render_to_string

from reviews.models import Company, Payment, PaymentRun, Role, User
from reviews.rules.text import one_line
from reviews.services import letters
from reviews.services.sent_transfers import SentTransfer
from reviews.workflow.errors import RefusedError
from reviews.workflow.guards import require_role
from reviews.workflow.lock import write_lock


def draft(*, run: PaymentRun, transfer: SentTransfer, actor: User) -> letters.Letter:
    """Only ever to the address on file, since anyone can forge a sender."""
    company, supplier = Company.load(), transfer.first.invoice.supplier
    account = transfer.first.round.bank_account
    assert account is not None
    context = {
        "run": run,
        "transfer": transfer,
        "account_ending": (account.iban or account.account_number)[-4:],
        "author": actor,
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
