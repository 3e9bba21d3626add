"""Draft and send the remittance advice that tells a supplier which invoices a transfer paid."""

from django.template.loader import render_to_string

from reviews.accounts.models import Role, User
from reviews.companies.models import Company
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.text import one_line
from reviews.notifications.services import supplier_emails
from reviews.payments.models import Payment, PaymentRun, SentTransfer


def draft_advice(*, run: PaymentRun, transfer: SentTransfer, actor: User) -> supplier_emails.SupplierEmail:
    """Addressed only to the supplier's email on file, since anyone can forge a sender."""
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
    return supplier_emails.SupplierEmail(
        recipient=supplier.email if supplier else "",
        subject=one_line(f"Remittance advice {transfer.first.transfer_id} from {company.name}", 200),
        body=render_to_string("payments/remittance.txt", context).strip(),
    )


def send_advice(*, transfer: SentTransfer, email: supplier_emails.SupplierEmail, actor: User) -> None:
    require_role(actor, Role.PAYER)
    with write_lock():
        if not Payment.objects.live().filter(pk=transfer.first.pk, run__void_asked_by=None).exists():
            raise RefusedError("This transfer has been returned, or its run is being voided.")
        supplier_emails.send(about=transfer.first.invoice, email=email, actor=actor)
