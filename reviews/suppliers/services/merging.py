"""Merge two records of one supplier, and find the duplicate invoices that this reveals."""

from reviews.accounts.models import Role, User
from reviews.approvals.services import return_to_review
from reviews.checks.selectors.duplicates import unreviewed_duplicate
from reviews.checks.services import checking, known_wording
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import clean_note, require_role
from reviews.core.lock import write_lock
from reviews.core.outbox import notify
from reviews.invoices.models import Invoice, State
from reviews.suppliers.models import BankAccount, Supplier
from reviews.suppliers.selectors import MERGE_NOTE
from reviews.suppliers.services import bank_accounts, suppliers

_PAID_STATES = (State.EXPORTED, State.PAID)
_FILLED_IF_EMPTY = ("ledger_name", "tax_id", "email", "currency", "terms_days")
_MOVED_SEPARATELY = ("accounts", "invoices", "wordings")
_MOVED = ("aliases", "lessons", "orders", "paid_invoices", "usual_codings")  # Anything else stops a merge.


def merge(*, supplier_id: int, into_id: int, actor: User, note: str) -> None:
    """The merged record stays only for the audit trail. Its unpaid invoices need a new approval."""
    require_role(actor, *suppliers.EDITOR_ROLES)
    note = clean_note(note, required_to="say how you know that they are the same supplier")
    with write_lock():
        merged, kept = suppliers.get_unmerged(supplier_id), suppliers.get_unmerged(into_id)
        _refuse_unsafe_merge(merged, kept)
        merged.merged_into = kept
        merged.save()
        Supplier.with_merged.filter(merged_into=merged).update(merged_into=kept)
        data = {"merged": merged.name, "kept": kept.name, "merged_id": merged.pk, "kept_id": kept.pk}
        audit.record("merge_supplier", actor=actor, subject=kept, note=note, data=data)
        _move_records(merged, kept, actor)
        _move_accounts(merged, kept, actor)
        known_wording.merge_wording(merged, kept)
        _move_paid_invoices(merged, kept)
        reason = f"{actor} merged {merged} into {kept}: {note}"
        return_to_review.send_back_unpaid(merged.invoices.all(), reason)
        merged.invoices.update(supplier=kept)
        return_to_review.send_back_duplicates(kept.invoices.all())
    checking.recheck_outside_lock(Invoice.objects.all())


def _refuse_unsafe_merge(merged: Supplier, kept: Supplier) -> None:
    if merged == kept:
        raise RefusedError("Choose another supplier to merge into.")
    if blocked := next((each for each in (merged, kept) if each.blocked_because), None):
        raise RefusedError(f"{blocked} is blocked. Lift the block before you merge.")
    for name in _relation_names() - {*_MOVED, *_MOVED_SEPARATELY}:
        if row := getattr(merged, name).first():
            raise RefusedError(f"The {row._meta.verbose_name} “{row}” names {merged}. Change that first.")


def _relation_names() -> set[str]:
    return {relation.name for relation in Supplier._meta.related_objects}


def _move_records(merged: Supplier, kept: Supplier, actor: User) -> None:
    if kept.usual_codings.exists():
        merged.usual_codings.all().delete()
    for name in _relation_names().intersection(_MOVED):
        getattr(merged, name).update(supplier=kept)
    kept.aliases.create(name=merged.name, name_key=merged.name_key, tax_id=merged.tax_id)
    gaps = [name for name in _FILLED_IF_EMPTY if getattr(kept, name) in ("", None)]
    if kept.payment_method == Supplier.Method.TRANSFER:  # Or a direct debit would be paid by transfer too.
        gaps.append("payment_method")
    audit.save_and_record(kept, {name: getattr(merged, name) for name in gaps}, actor=actor)


def _move_accounts(merged: Supplier, kept: Supplier, actor: User) -> None:
    """Accounts arrive unverified, or one person could give any supplier another's verified account."""
    for account in merged.accounts.in_use():
        bank_accounts.mark_retired(account, actor=actor, note=f"{MERGE_NOTE} {kept}.")
        if not kept.accounts.filter(**account.numbers).exists():
            moved = BankAccount(
                supplier=kept,
                holder_name=account.holder_name,
                is_savings=account.is_savings,
                proposed_by=actor,
                first_proposed_by_id=account.first_proposed_by_id or account.proposed_by_id,
                **account.numbers,
            )
            bank_accounts.add_and_notify(moved)


def _move_paid_invoices(merged: Supplier, kept: Supplier) -> None:
    """Paid invoices cannot be sent back, so the payers are told of each that may have been paid twice."""
    for invoice in merged.invoices.filter(state__in=_PAID_STATES):
        invoice.supplier = kept
        duplicate = unreviewed_duplicate(invoice)
        same = {name: getattr(invoice, name) for name in ("kind", "number_key", "currency", "total_minor")}
        if kept.invoices.filter(**same).exists():
            invoice.discriminator = invoice.pk
        invoice.save(update_fields=["supplier", "discriminator"])
        unpaid = Invoice.objects.filter(state__in=return_to_review.UNPAID)
        if duplicate and not unpaid.filter(pk=duplicate.invoice_id or 0).exists():
            event = audit.record("find_double_payment", actor=None, invoice=invoice, note=duplicate.message)
            text, people = f"{invoice} may have been paid twice.", User.objects.holding(Role.PAYER)
            notify(event, people, text=text, detail=duplicate.message, path=invoice.get_absolute_url())
