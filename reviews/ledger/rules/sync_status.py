"""Compare the approval that was booked in the ledger with a later one."""

from reviews.approvals.rules.snapshot import Snapshot
from reviews.core import money
from reviews.invoices.fields import Changes

_COMPARED_FIELDS = ("kind", "invoice_number", "invoice_date", "due_date", "po_number")


def ledger_differences(booked: Snapshot, approved: Snapshot) -> Changes:
    """Ignores a changed bank account, and a renamed supplier or code: those do not change the booking."""
    old, new = _booked_values(booked), _booked_values(approved)
    changes: Changes = {name: (old[name], new[name]) for name in old if old[name] != new[name]}
    if booked.supplier_id != approved.supplier_id:
        changes["supplier_name"] = (booked.supplier_name, approved.supplier_name)
    if booked.tax != approved.tax and not booked.is_from_first_release:
        changes["tax"] = (booked.tax, approved.tax)
    return changes


def _booked_values(snapshot: Snapshot) -> dict[str, object]:
    postings = (
        f"{' · '.join(filter(None, [each.account, each.cost_centre, each.tax_code]))}: {each.amount}"
        for each in snapshot.coding
    )
    return {
        **{name: getattr(snapshot, name) for name in _COMPARED_FIELDS},
        "total": money.show(snapshot.total, snapshot.currency),
        "coding": "; ".join(sorted(postings)),
    }
