"""Opening an approval round."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import msgspec

from reviews.accounts.models import User
from reviews.approvals.models import ApprovalRound
from reviews.approvals.rules.snapshot import Snapshot
from reviews.approvals.services import approver_warnings, approvers, policy
from reviews.checks.services.context import Dossier
from reviews.coding.rules import Coding
from reviews.coding.services import coding
from reviews.core.canonical import canonical_text, digest
from reviews.invoices.models import Invoice
from reviews.invoices.services.transitions import move
from reviews.suppliers.models import BankAccount, Supplier


def open_round(
    dossier: Dossier,
    transition: Callable[[], None],
    *,
    actor: User | None,
    note: str = "",
    data: Mapping[str, object] | None = None,
) -> None:
    """Freeze what the managers will see, move the invoice to them and tell them."""
    invoice = dossier.invoice
    assert invoice.supplier is not None  # An unknown supplier is a finding that cannot be waived.
    account = dossier.account_to_pay
    snapshot = _take_snapshot(invoice, invoice.supplier, account, dossier.splits)
    found = approver_warnings.build_briefing(dossier, snapshot, account)
    snapshot = replace(snapshot, cautions=found.cautions, notes=found.notes)
    if found.authors:
        invoice.editors.add(*found.authors)
    text = canonical_text(snapshot)
    routing = policy.route_invoice(dossier)
    approval_round = ApprovalRound(
        invoice=invoice,
        number=1 if invoice.is_new else invoice.rounds.count() + 1,
        snapshot_text=text,
        digest=digest(text),
        bank_account=account,
        steps_json=msgspec.to_builtins(routing.steps),
        reason=routing.reason,
        policy_version=dossier.company.policy_version,
        submitted_by=actor,
    )
    approval_round.open(1)
    approval_round.save()
    invoice.round = approval_round
    frozen = {"snapshot": snapshot, "steps": routing.steps, "policy_version": approval_round.policy_version}
    data = {**(data or {}), **round_reference(approval_round), **frozen}
    approvers.notify_approvers(
        invoice, move(invoice, transition, actor=actor, note=note, data=data), dossier.company
    )


def round_reference(approval_round: ApprovalRound) -> dict[str, object]:
    return {"round": approval_round.number, "digest": approval_round.digest}


def _take_snapshot(
    invoice: Invoice, supplier: Supplier, account: BankAccount | None, splits: Coding
) -> Snapshot:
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
        waivers=() if invoice.is_new else tuple(filter(None, (f.warning for f in invoice.findings.all()))),
        coding=coding.settle(invoice, splits),
        payment_reference=invoice.payment_reference,
        payment_method=invoice.method_to_pay,
        payee=account.holder_name if account else "",
        tax=invoice.details.tax,
    )
