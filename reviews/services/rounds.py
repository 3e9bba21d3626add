"""Opening an approval round, and who may decide in it."""

from collections.abc import Callable, Mapping

import msgspec
from django.urls import reverse

from reviews.models import ApprovalRound, BankAccount, Company, Invoice, Role, Supplier, User
from reviews.rules import money
from reviews.rules.approval import DEFAULT_STEPS, POLICY_VERSION, Snapshot
from reviews.rules.canonical import canonical_text, digest
from reviews.workflow.outbox import notify
from reviews.workflow.transitions import move


def start(
    invoice: Invoice,
    transition: Callable[[], None],
    *,
    actor: User | None,
    note: str = "",
    data: Mapping[str, object] | None = None,
) -> None:
    """Freeze what the managers will see, move the invoice to them and tell them."""
    assert invoice.supplier is not None  # An unknown supplier is a finding that cannot be waived.
    account = _account_to_pay(invoice.supplier, invoice.iban)
    snapshot = _snapshot(invoice, invoice.supplier, account)
    text = canonical_text(snapshot)
    invoice.round = approval_round = ApprovalRound.objects.create(
        invoice=invoice,
        number=invoice.rounds.count() + 1,
        snapshot_text=text,
        digest=digest(text),
        bank_account=account,
        steps_json=msgspec.to_builtins(DEFAULT_STEPS),
        policy_version=POLICY_VERSION,
        submitted_by=actor,
    )
    data = {**(data or {}), **quote(approval_round), "snapshot": snapshot, "policy_version": POLICY_VERSION}
    event = move(invoice, transition, actor=actor, note=note, data=data)
    text = f"Please approve {invoice}, for {money.show(snapshot.amount_to_pay, snapshot.currency)}."
    if people := approvers(invoice):
        notify(event, people, text=text, path=reverse("approve", args=[invoice.pk]))
    else:
        text = f"Nobody is able to approve {invoice}. Give someone else the manager's role."
        notify(event, User.objects.holding(Role.ADMIN), text=text, path=invoice.get_absolute_url())


def quote(approval_round: ApprovalRound) -> dict[str, object]:
    return {"round": approval_round.number, "digest": approval_round.digest}


def contributor_ids(invoice: Invoice) -> set[int]:
    """Whoever edited or submitted it, entered its bank account, or approved an earlier step."""
    ids = set(invoice.editors.values_list("pk", flat=True))
    if approval_round := invoice.round:
        ids.update(approval_round.decisions.values_list("user", flat=True))
        if (account := approval_round.bank_account) and account.proposed_by_id:
            ids.add(account.proposed_by_id)
    return ids


def approvers(invoice: Invoice) -> list[User]:
    """The people who are able to approve the open step."""
    if invoice.round is None or invoice.round.closed_at:
        return []
    step = invoice.round.steps[invoice.round.decisions.count()]
    barred = set() if Company.load().small_team else contributor_ids(invoice)
    return [
        user for user in User.objects.holding(Role.MANAGER).exclude(pk__in=barred) if step.admits(user.pk)
    ]


def _account_to_pay(supplier: Supplier, printed_iban: str) -> BankAccount | None:
    """Always an account on file. The printed IBAN only chooses among them."""
    accounts = supplier.accounts.exclude(status=BankAccount.Status.RETIRED)
    return max(
        accounts,
        key=lambda account: (
            bool(printed_iban) and account.iban == printed_iban,
            account.is_verified,
            account.pk,
        ),
        default=None,
    )


def _snapshot(invoice: Invoice, supplier: Supplier, account: BankAccount | None) -> Snapshot:
    assert invoice.total is not None
    assert invoice.amount_to_pay is not None
    return Snapshot(
        invoice_id=invoice.pk,
        file_sha256=invoice.document.sha256,
        kind=invoice.kind,
        supplier_id=supplier.pk,
        supplier_name=supplier.name,
        bank_account_id=account.pk if account else None,
        bank_account=str(account or ""),
        invoice_number=invoice.invoice_number,
        invoice_date=invoice.invoice_date,
        due_date=invoice.due_date,
        po_number=invoice.po_number,
        currency=invoice.currency,
        total=invoice.total,
        amount_to_pay=invoice.amount_to_pay,
        waivers=tuple(invoice.findings.values_list("message", flat=True)),
    )
