"""Keeping the ledger's codes, and an invoice's coding."""

from collections.abc import Iterator, Mapping
from decimal import Decimal

import msgspec

from reviews.accounts.models import Role, User
from reviews.checks.rules.findings import Code, Finding
from reviews.coding import rules
from reviews.coding.models import InvoiceCoding, LedgerCode, UsualCoding
from reviews.coding.rules import KINDS, Chart, Coding, Posting
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import assert_locked, write_lock
from reviews.core.text import one_line
from reviews.invoices.fields import Changes
from reviews.invoices.models import Invoice

FIELD = "coding"  # Where its findings and changes are shown.


def save_code(*, values: Mapping[str, object], actor: User, code_id: int | None = None) -> LedgerCode:
    """`values` has any of kind, code, name, is_active, and a tax code's tax_percent and tax_is_cost."""
    require_role(actor, Role.ADMIN)
    values = {**values, **{name: _text(name, values[name]) for name in ("code", "name") if name in values}}
    with write_lock():
        row = LedgerCode.objects.get(pk=code_id) if code_id else LedgerCode()
        kind, code = str(values.get("kind", row.kind)), str(values.get("code", row.code))
        if kind not in KINDS or not code:
            raise RefusedError("An account, a cost centre or a tax code needs its kind and its code.")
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


def of(invoice: Invoice) -> Coding:
    """Its own coding, or else its supplier's usual one."""
    own = None if invoice.is_new else InvoiceCoding.objects.filter(invoice=invoice).first()
    return own.splits if own else usual(invoice.supplier_id)


def usual(supplier_id: int | None) -> Coding:
    row = UsualCoding.objects.filter(supplier=supplier_id).last() if supplier_id else None
    return row.splits if row else ()


def chart_for(*codings: Coding) -> Chart:
    return LedgerCode.objects.for_coding(*codings).chart() if any(codings) else {}


def changes(old: Coding, new: Coding) -> Changes:
    if old == new:
        return {}
    chart = chart_for(old, new)
    return {FIELD: ("; ".join(rules.describe(old, chart)), "; ".join(rules.describe(new, chart)))}


def store(invoice: Invoice, coding: Coding) -> None:
    assert_locked()
    InvoiceCoding.objects.update_or_create(
        invoice=invoice, defaults={"splits_json": msgspec.to_builtins(coding)}
    )


def settle(invoice: Invoice, coding: Coding) -> tuple[Posting, ...]:
    """Work out the amounts for an approval round. A usual coding becomes the invoice's own."""
    assert invoice.total is not None
    if coding and not InvoiceCoding.objects.filter(invoice=invoice).exists():
        store(invoice, coding)
        audit.record("apply_usual_coding", actor=None, invoice=invoice, changes=changes((), coding))
    return rules.postings(coding, chart_for(coding), invoice.total, invoice.currency)


def findings(invoice: Invoice, coding: Coding, company: Company) -> Iterator[Finding]:
    is_complete = bool(coding) and all(split.account for split in coding)
    if not is_complete and company.coding_required:
        message = "Choose an account for each split." if len(coding) > 1 else "Choose an account."
        yield Finding(Code.MISSING_CODING, message, FIELD)
    messages = list(rules.unusable_codes(coding, chart_for(coding)))
    if invoice.total is not None:
        messages.append(rules.imbalance(coding, invoice.total, invoice.currency))
    yield from (Finding(Code.WRONG_CODING, message, FIELD) for message in messages if message)


def _text(name: str, value: object) -> str:
    text, limit = str(value), getattr(LedgerCode._meta.get_field(name), "max_length", 0)
    if len(text) > limit:
        raise RefusedError(f"A {name} can have at most {limit} characters.")
    return one_line(text, limit)
