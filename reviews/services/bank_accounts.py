"""A supplier's bank account is proposed by one person, verified by another, and retired but never edited."""

import stdnum.iban
import stdnum.us.rtn

from reviews.models import BankAccount, Company, Invoice, Role, State, Supplier, User
from reviews.rules.text import identifier_key
from reviews.services import approvals, checking
from reviews.services.suppliers import KEEPERS
from reviews.workflow import audit
from reviews.workflow.errors import NotPermittedError, RefusedError, StaleError
from reviews.workflow.guards import STAFF, clean_note, require_role
from reviews.workflow.lock import write_lock
from reviews.workflow.outbox import notify

Status = BankAccount.Status


def on_file(supplier: Supplier, iban: str) -> bool:
    return supplier.accounts.exclude(status=Status.RETIRED).filter(iban=iban).exists()


def propose(
    *,
    supplier: Supplier,
    actor: User,
    iban: str = "",
    routing_number: str = "",
    account_number: str = "",
    holder_name: str = "",
) -> BankAccount:
    require_role(actor, *KEEPERS)
    numbers = _checked_numbers(*map(identifier_key, (iban, routing_number, account_number)))
    with write_lock():
        if supplier.accounts.exclude(status=Status.RETIRED).filter(**numbers).exists():
            raise RefusedError("That account is on file already.")
        account = supplier.accounts.create(
            holder_name=holder_name or supplier.name, proposed_by=actor, **numbers
        )
        event = audit.record("propose_account", actor=actor, subject=supplier, data=_quote(account))
        text = f"A bank account of {supplier} needs a second person to verify it."
        notify(event, User.objects.holding(Role.PAYER), text=text, path=supplier.get_absolute_url())
        checking.refresh_waiting(supplier.invoices.all())
    return account


def verify(*, account_id: int, actor: User, note: str) -> None:
    require_role(actor, *STAFF)
    note = clean_note(note, required_to="say whom you called, and on which number")
    with write_lock():
        account = BankAccount.objects.get(pk=account_id)
        if account.status != Status.PROPOSED:
            raise StaleError(f"That account is {account.status} already.")
        own_work = account.proposed_by_id == actor.pk
        if own_work and not Company.load().small_team:
            raise NotPermittedError("You entered this account, so someone else must verify it.")
        account.status, account.verified_by, account.verification_note = Status.VERIFIED, actor, note
        account.save()
        data = {**_quote(account), "own_work": own_work}
        audit.record("verify_account", actor=actor, subject=account.supplier, note=note, data=data)
        checking.refresh_waiting(account.supplier.invoices.all())


def retire(*, account_id: int, actor: User, note: str) -> None:
    """Every invoice that would be paid to the account goes back to review with it."""
    require_role(actor, *STAFF)
    note = clean_note(note, required_to="say why it is retired")
    with write_lock():
        account = BankAccount.objects.get(pk=account_id)
        if account.status == Status.RETIRED:
            raise StaleError("That account is retired already.")
        account.status = Status.RETIRED
        account.save()
        audit.record("retire_account", actor=actor, subject=account.supplier, note=note, data=_quote(account))
        checking.refresh_waiting(account.supplier.invoices.all())
        unpaid = (State.AWAITING_APPROVAL, State.PAYMENT_READY)
        for invoice in Invoice.objects.filter(round__bank_account=account, state__in=unpaid):
            approvals.send_back(invoice, actor=None, note=f"{actor} retired its bank account: {note}")


def _checked_numbers(iban: str, routing_number: str, account_number: str) -> dict[str, str]:
    if bool(iban) == bool(routing_number or account_number):
        raise RefusedError("Enter either an IBAN, or a US routing and account number.")
    if iban and not stdnum.iban.is_valid(iban):
        raise RefusedError("That IBAN is not valid: its length or its check digits are wrong.")
    if not iban and not stdnum.us.rtn.is_valid(routing_number):
        raise RefusedError(
            "That routing number is not valid: it needs nine digits and the right check digit."
        )
    if not iban and not (account_number.isascii() and 4 <= len(account_number) <= 17):
        raise RefusedError("A US account number has 4 to 17 letters or digits.")
    return {"iban": iban, "routing_number": routing_number, "account_number": account_number}


def _quote(account: BankAccount) -> dict[str, object]:
    return {"account_id": account.pk, "account": str(account), "holder": account.holder_name}
