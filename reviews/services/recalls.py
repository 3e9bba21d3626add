"""Sending invoices that are past review back to it, when what they were passed on no longer holds."""

from django.db.models import QuerySet

from reviews.models import Invoice, State
from reviews.services import approvals, checking

UNPAID = (State.AWAITING_APPROVAL, State.PAYMENT_READY)


def recall(invoices: QuerySet[Invoice], note: str) -> None:
    """The caller holds the write lock, as for everything here."""
    for invoice in invoices.filter(state__in=UNPAID):
        approvals.send_back(invoice, actor=None, note=note)


def recall_duplicates(invoices: QuerySet[Invoice]) -> list[Invoice]:
    """The newest go first, so that of two unpaid copies the earlier keeps its place."""
    recalled = []
    for invoice in invoices.filter(state__in=UNPAID).select_related("supplier").order_by("-pk"):
        if twin := checking.new_twin(invoice):
            approvals.send_back(invoice, actor=None, note=f"It may be a duplicate. {twin.message}")
            recalled.append(invoice)
    return recalled
