"""Handing approved invoices to the ledger. Each goes once, unless a payer asks again with a note."""

import hashlib
from collections.abc import Collection
from dataclasses import asdict, dataclass
from decimal import Decimal

from django.db.models import Exists, OuterRef, QuerySet

from extraction.reading import Kind
from reviews.formats import ledgers
from reviews.formats.ledgers import Bill, Line, Options
from reviews.models import Invoice, LedgerEntry, LedgerExport, Role, User
from reviews.models.states import APPROVED
from reviews.rules import money
from reviews.rules.coding import Posting
from reviews.workflow import audit
from reviews.workflow.errors import KeyReusedError, RefusedError, StaleError
from reviews.workflow.guards import clean_note, require_role
from reviews.workflow.lock import write_lock

Status = LedgerEntry.Status
MAX_EXPORT = 1000
MAX_LEFT_OUT = 4000  # A preview looks no further, so that it stays quick.


@dataclass(frozen=True, slots=True)
class Candidate:
    round_id: int
    bill: Bill
    remark: str  # Why it is left out, or what to know if it goes.


@dataclass(frozen=True, slots=True)
class Preview:
    going: list[Candidate]
    left_out: list[Candidate]
    has_more: bool


def waiting() -> QuerySet[Invoice]:
    booked = LedgerEntry.objects.filter(invoice=OuterRef("pk")).exclude(status=Status.RELEASED)
    return Invoice.objects.filter(~Exists(booked), state__in=APPROVED)


def differing() -> QuerySet[LedgerEntry]:
    return LedgerEntry.objects.filter(status__in=LedgerEntry.DIFFERING)


def last_options() -> Options:
    last = LedgerExport.objects.defer("content").first()
    return last.options if last else Options()


def preview(invoices: QuerySet[Invoice], options: Options) -> Preview:
    """What an export of these, which are among the waiting, would hold. The oldest go first."""
    going: list[Candidate] = []
    left_out: list[Candidate] = []
    earlier = Exists(LedgerEntry.objects.filter(invoice=OuterRef("pk")))
    rows = invoices.select_related("supplier", "round").defer("lines").annotate(went_before=earlier)
    for invoice in rows.order_by("pk")[: MAX_EXPORT + MAX_LEFT_OUT].iterator():
        if len(going) == MAX_EXPORT or len(left_out) == MAX_LEFT_OUT:
            return Preview(going, left_out, has_more=True)
        assert invoice.round_id is not None  # A constraint holds this for every approved invoice.
        bill = _bill(invoice)
        if reason := ledgers.left_out_because(bill, options):
            left_out.append(Candidate(invoice.round_id, bill, reason))
        else:
            again = ["It has gone before: make sure that it is out of the ledger."] * invoice.went_before
            going.append(
                Candidate(invoice.round_id, bill, " ".join([*again, *ledgers.remarks(bill, options)]))
            )
    return Preview(going, left_out, has_more=False)


def export(*, round_ids: Collection[int], options: Options, request_key: str, actor: User) -> LedgerExport:
    """The selection names approval rounds, which never change, so the file is built outside the lock."""
    require_role(actor, Role.PAYER)
    if not 0 < len(round_ids) <= MAX_EXPORT:
        raise RefusedError(f"Choose between 1 and {MAX_EXPORT:,} invoices.")
    if options.format not in ledgers.FORMATS or options.date_order not in ledgers.DATE_ORDERS:
        raise RefusedError("Choose a format and a date order.")
    going = preview(waiting().filter(round__in=round_ids), options).going
    file = ledgers.write([each.bill for each in going], options)
    with write_lock():
        if made := LedgerExport.objects.filter(request_key=request_key).first():
            if made.options != options or set(made.entries.values_list("round", flat=True)) != set(round_ids):
                raise KeyReusedError(f"That page has made {str(made).lower()} already. Nothing was exported.")
            return made
        invoices = _still_waiting(round_ids)
        if not len(invoices) == len(going) == len(set(round_ids)):
            raise StaleError("Some of the chosen invoices can no longer go. Nothing was exported.")
        made = LedgerExport.objects.create(
            request_key=request_key, options_json=asdict(options), created_by=actor, **asdict(file)
        )
        data = {
            "invoices": len(invoices),
            "options": options,
            "sha256": hashlib.sha256(file.content).hexdigest(),
        }
        audit.record("create_ledger_export", actor=actor, subject=made, data=data)
        LedgerEntry.objects.bulk_create(_entry(invoice, made) for invoice in invoices)
        data = {"ledger_export": made.pk}
        audit.append(audit.Entry("export_to_ledger", actor, invoice, data=data) for invoice in invoices)
    return made


def download(*, export_id: int, actor: User) -> bytes:
    require_role(actor, Role.PAYER, Role.AUDITOR)
    export = LedgerExport.objects.get(pk=export_id)
    with write_lock():
        audit.record("download", actor=actor, subject=export)
    return bytes(export.content)


def enter_by_hand(*, round_id: int, actor: User, note: str = "") -> None:
    """It reached the ledger without a file, so no export will take it."""
    require_role(actor, Role.PAYER)
    note = clean_note(note)
    with write_lock():
        if not (invoices := _still_waiting([round_id])):
            raise StaleError("That invoice is no longer waiting for the ledger.")
        _entry(invoices[0], None).save()
        audit.record("enter_in_ledger", actor=actor, invoice=invoices[0], note=note)


def release(*, entry_id: int, actor: User, note: str) -> None:
    """The ledger no longer holds it, so it can go again whenever it stands approved."""
    require_role(actor, Role.PAYER)
    note = clean_note(note, required_to="say why it may go again")
    with write_lock():
        _release(LedgerEntry.objects.filter(pk=entry_id), actor, note)


def release_export(*, export_id: int, actor: User, note: str) -> None:
    require_role(actor, Role.PAYER)
    note = clean_note(note, required_to="say why they may go again")
    with write_lock():
        _release(LedgerEntry.objects.filter(export=export_id), actor, note)
        audit.record("release_ledger_export", actor=actor, subject=LedgerExport(pk=export_id), note=note)


def confirm_correction(*, entry_id: int, round_id: int, actor: User, note: str = "") -> None:
    """The payer has changed the bill in the ledger to what that round approved."""
    require_role(actor, Role.PAYER)
    note = clean_note(note)
    with write_lock():
        changed = LedgerEntry.objects.filter(pk=entry_id, status=Status.CHANGED, invoice__round=round_id)
        if (entry := changed.first()) is None:
            raise StaleError("That invoice has moved on since you opened it.")
        entry.round_id, entry.status = round_id, Status.AGREES
        entry.save()
        audit.record("correct_ledger", actor=actor, invoice=entry.invoice, note=note)


def _still_waiting(round_ids: Collection[int]) -> list[Invoice]:
    return list(waiting().filter(round__in=round_ids).only("state", "round"))


def _entry(invoice: Invoice, made: LedgerExport | None) -> LedgerEntry:
    assert invoice.round_id is not None
    return LedgerEntry(invoice=invoice, round_id=invoice.round_id, export=made)


def _release(entries: QuerySet[LedgerEntry], actor: User, note: str) -> None:
    live = entries.exclude(status=Status.RELEASED)
    if not (released := list(live.select_related("invoice"))):
        raise StaleError("That has been taken out of the ledger already.")
    live.update(status=Status.RELEASED)
    audit.append(
        audit.Entry(
            "release_from_ledger", actor, each.invoice, note=note, data={"ledger_export": each.export_id}
        )
        for each in released
    )


def _bill(invoice: Invoice) -> Bill:
    assert invoice.round is not None
    assert invoice.supplier is not None
    snapshot = invoice.round.snapshot
    # The snapshot has no tax, but an invoice cannot be edited while its approval stands.
    tax = None if invoice.tax_minor is None else money.from_minor(invoice.tax_minor, snapshot.currency)
    sign = Decimal(-1 if snapshot.kind == Kind.CREDIT_NOTE else 1)
    postings = snapshot.coding or (Posting(snapshot.total),)
    return Bill(
        invoice_id=invoice.pk,
        is_credit_note=sign < 0,
        # Today's name, or a supplier that was renamed or merged would become two contacts.
        supplier=invoice.supplier.ledger_name or invoice.supplier.name,
        number=snapshot.invoice_number,
        invoice_date=snapshot.invoice_date,
        due_date=snapshot.due_date,
        po_number=snapshot.po_number,
        currency=snapshot.currency,
        tax=tax and tax * sign,
        lines=tuple(
            Line(**asdict(each) | {"amount": each.amount and each.amount * sign}) for each in postings
        ),
    )
