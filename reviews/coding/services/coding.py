"""Save ledger codes and an invoice's coding."""

from collections.abc import Mapping
from decimal import Decimal

import msgspec

from reviews.accounts.models import Role, User
from reviews.coding.models import InvoiceCoding, LedgerCode
from reviews.coding.rules import CODING_FIELD, KINDS, Coding, Posting, describe_splits, make_postings
from reviews.coding.selectors import chart_for
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import assert_locked, write_lock
from reviews.core.text import one_line
from reviews.invoices.fields import Changes
from reviews.invoices.models import Invoice


def save_code(*, values: Mapping[str, object], actor: User, code_id: int | None = None) -> LedgerCode:
    """`values` has any of kind, code, name, is_active, and a tax code's tax_percent and tax_is_cost."""
    require_role(actor, Role.ADMIN)
    values = {
        **values,
        **{name: _clean_text(name, values[name]) for name in ("code", "name") if name in values},
    }
    with write_lock():
        row = LedgerCode.objects.get(pk=code_id) if code_id else LedgerCode()
        kind, code = str(values.get("kind", row.kind)), str(values.get("code", row.code))
        if kind not in KINDS or not code:
            raise RefusedError("An account, a cost centre or a tax code needs a kind and a code.")
        if code_id and (kind, code) != (row.kind, row.code):
            raise RefusedError("A code cannot be changed. Take it out of use, and add the new one.")
        if not code_id and LedgerCode.objects.filter(kind=kind, code__iexact=code).exists():
            raise RefusedError(f"{KINDS[kind]} {code} is on file already.")
        percent = values.get("tax_percent")
        if kind != "tax_code" and (percent is not None or values.get("tax_is_cost")):
            raise RefusedError("Only a tax code has a tax rate.")
        if percent is not None and not (isinstance(percent, Decimal | int) and 0 <= percent < 100):
            raise RefusedError("A tax rate is a percentage from 0 to under 100.")
        audit.save_and_record(row, values, actor=actor)
    return row


def set_required(*, is_required: bool, actor: User) -> None:
    require_role(actor, Role.ADMIN)
    with write_lock():
        if is_required and not LedgerCode.objects.filter(kind="account", is_active=True).exists():
            raise RefusedError("Add an account first, or no invoice could be submitted.")
        audit.save_and_record(Company.load(), {"coding_required": is_required}, actor=actor)


def coding_changes(old: Coding, new: Coding) -> Changes:
    if old == new:
        return {}
    chart = chart_for(old, new)
    before, after = ("; ".join(describe_splits(each, chart)) for each in (old, new))
    return {CODING_FIELD: (before, after)}


def store_coding(invoice: Invoice, coding: Coding) -> None:
    assert_locked()
    InvoiceCoding.objects.update_or_create(
        invoice=invoice, defaults={"splits_json": msgspec.to_builtins(coding)}
    )


def freeze_postings(invoice: Invoice, coding: Coding) -> tuple[Posting, ...]:
    """Work out the amounts for an approval round. A default coding becomes the invoice's own."""
    assert invoice.total is not None
    if coding and not InvoiceCoding.objects.filter(invoice=invoice).exists():
        store_coding(invoice, coding)
        audit.record("apply_usual_coding", actor=None, invoice=invoice, changes=coding_changes((), coding))
    return make_postings(coding, chart_for(coding), invoice.total, invoice.currency)


def _clean_text(name: str, value: object) -> str:
    text, limit = str(value), getattr(LedgerCode._meta.get_field(name), "max_length", 0)
    if len(text) > limit:
        raise RefusedError(f"A {name} can have at most {limit} characters.")
    return one_line(text, limit)
