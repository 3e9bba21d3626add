"""The last check of an approved invoice against its document, before a payment run or a ledger export."""

from collections.abc import Collection

from reviews.approvals.services import old_rounds
from reviews.checks.services import corrections
from reviews.invoices.models import Invoice, State


def find_approval_problems(invoices: Collection[Invoice]) -> dict[int, str]:
    """Why some of these approved invoices may not be paid or exported yet, by id."""
    unpaid = [invoice for invoice in invoices if invoice.state == State.PAYMENT_READY]
    found = {
        original: f"A correction of it, invoice #{correction}, has not passed review."
        for original, correction in (corrections.undecided(unpaid) if unpaid else {}).items()
    }
    unread = "It was approved before the upgrade, and its payment terms have not been read yet."
    return (
        old_rounds.payment_obstacles(unpaid)
        | found
        | {invoice.pk: unread for invoice in unpaid if invoice.needs_rereading}
    )
