"""What the approval page, the list, the API and mail all say of an invoice's round."""

from dataclasses import replace

from reviews.approvals.models import ApprovalRound
from reviews.approvals.rules import briefing
from reviews.approvals.rules.snapshot import Snapshot
from reviews.approvals.services import approver_warnings
from reviews.checks.services.context import Dossier
from reviews.invoices.models import Invoice


def display_snapshot(invoice: Invoice) -> Snapshot:
    """The round's snapshot. What one of 0.1.0 lacks is worked out now, and is not stored."""
    current = _round(invoice)
    snapshot, account = current.snapshot, current.bank_account
    if not snapshot.is_from_first_release:
        return snapshot
    payee = account.holder_name if account else ""
    snapshot = replace(snapshot, payment_method=invoice.method_to_pay, payee=payee, tax=invoice.details.tax)
    if current.closed_at:
        return snapshot
    found = approver_warnings.build_briefing(Dossier(invoice), snapshot, account)
    return replace(snapshot, cautions=found.cautions, notes=found.notes)


def _all_warnings(invoice: Invoice, snapshot: Snapshot) -> list[str]:
    """The waived findings, and then the rest."""
    return [*snapshot.waivers, *unwaived_warnings(invoice, snapshot)]


def unwaived_warnings(invoice: Invoice, snapshot: Snapshot) -> list[str]:
    """The cautions that the round opened with, and whatever is amiss now."""
    found, account = list(snapshot.cautions), _round(invoice).bank_account
    if briefing.is_by_transfer(snapshot):
        if account is None:
            found.append("No bank account is on file, so it will not go in a bank file.")
        elif not account.is_verified:
            found.append("The bank account has not been verified yet.")
    if invoice.method_to_pay != snapshot.payment_method:
        method = briefing.METHODS[invoice.method_to_pay]
        found.append(f"Since approval was asked for, its supplier has been set to be paid by {method}.")
    if invoice.needs_rereading:
        found.append("It arrived before the upgrade, and its payment terms have not been read yet.")
    if invoice.hold_until:
        found.append(f"It is on hold: {invoice.hold_reason}")
    return found


def email_summary(invoice: Invoice) -> str:
    """A line for the payment, and one for each warning and note. No account is given in full."""
    snapshot = display_snapshot(invoice)
    found = [f"Warning: {text}" for text in _all_warnings(invoice, snapshot)] or ["No warnings."]
    return briefing.mask_accounts("\n".join([briefing.describe_payment(snapshot), *found, *snapshot.notes]))


def _round(invoice: Invoice) -> ApprovalRound:
    assert invoice.round is not None
    return invoice.round
