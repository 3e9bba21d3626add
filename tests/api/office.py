"""Data in every state, and for each operation a request that succeeds on it."""

from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviews.core import audit
from reviews.core.lock import write_lock
from reviews.invoices.models import State
from reviews.invoices.services import holds
from reviews.payments.services import plans, voiding
from reviews.processing.services import failures
from reviews.suppliers.services import bank_accounts, suppliers
from tests.api.calls import seen
from tests.support.banks import paying_account
from tests.support.bills import OTHER_IBAN
from tests.support.invoices import export, invoice_in
from tests.support.people import make_user, the, the_company
from tests.support.tables import order_of

ALL = "reviewer manager payer admin auditor"
STAFF = "reviewer manager payer admin"
KEEPERS = "reviewer admin"


@dataclass
class Call:
    scope: str
    roles: str
    row: object = None  # That its path names.
    body: dict | None = None
    prepare: Callable = lambda: None  # What would get in the way of other calls.


def restored():
    with write_lock():
        audit.record("restore_backup", actor=None, data={"made_at": timezone.now(), "last_run_id": 0})


def fill():
    """A `Call` for each operation's id."""
    invoices = {state: invoice_in(state) for state in State.values}
    doubtful, waiting, ready = (invoices[s] for s in ("needs_review", "awaiting_approval", "payment_ready"))
    failed, held, stopped = invoices["failed"], invoice_in("needs_review"), invoice_in("received")
    tomorrow = the_company().today() + timedelta(days=1)
    holds.hold(invoice_id=held.pk, until=tomorrow, reason="Disputed.", actor=the("admin"))
    failures.cancel(invoice_id=stopped.pk, note="By mistake.", actor=the("admin"))
    clerk = make_user("clerk", "reviewer")
    supplier, blocked = (suppliers.save(values={"name": name}, actor=clerk) for name in ("Acme", "Shady"))
    suppliers.block(supplier_id=blocked.pk, note="Under suspicion.", actor=clerk)
    account = bank_accounts.propose(supplier=supplier, iban=OTHER_IBAN, actor=clerk)
    credit = invoice_in("payment_ready", kind="credit_note", currency="USD")
    order, note = order_of(10_000), {"note": "As agreed."}
    reviewed = {"revision": doubtful.revision}
    new_order = {"number": "PO-1", "supplier_id": supplier.pk, "currency": "EUR", "amount": "10.00"}
    us_account = {"routing_number": "021000021", "account_number": "12345678"}
    run, disputed = invoices["exported"].payments.get().run, export(invoice_in("payment_ready"))
    voiding.request_void(run_id=disputed.pk, actor=make_user("cashier", "payer"), note="Never sent.")
    sepa, paid = paying_account(), invoices["paid"]
    ruling = {"deducted_by_id": invoice_in("needs_review", currency="USD").pk, "is_deducted": False}
    plan = plans.plan_run(account=sepa)
    confirmation = {"paying_account_id": sepa.pk, "invoice_ids": plan.invoice_ids, "digest": plan.digest}
    return {
        "upload_document": Call("invoices:upload", STAFF),
        "list_invoices": Call("invoices:read", ALL),
        "get_invoice": Call("invoices:read", ALL, waiting),
        "download_invoice_file": Call("invoices:read", ALL, waiting),
        "correct_invoice": Call("invoices:review", "reviewer", doubtful, reviewed | {"po_number": None}),
        "submit_invoice": Call("invoices:review", "reviewer", doubtful, reviewed | {"confirm": ["total"]}),
        "reject_invoice_in_review": Call("invoices:review", "reviewer", doubtful, reviewed | note),
        "approve_invoice": Call("invoices:approve", "manager", waiting, seen(waiting)),
        "reject_invoice": Call("invoices:approve", "manager", waiting, seen(waiting, **note)),
        "send_back_invoice": Call("invoices:approve", "manager", waiting, seen(waiting, **note)),
        "retry_invoice": Call("invoices:manage", "admin", stopped),
        "reopen_invoice": Call("invoices:manage", "admin", failed, note),
        "close_invoice": Call("invoices:manage", "admin", failed),
        "cancel_invoice": Call("invoices:manage", KEEPERS, ready, note),
        "withdraw_approval": Call(
            "invoices:manage", "manager payer", ready, {"revision": ready.revision} | note
        ),
        "hold_invoice": Call("invoices:manage", STAFF, ready, {"until": str(tomorrow)} | note),
        "release_hold": Call("invoices:manage", STAFF, held),
        "comment_on_invoice": Call("invoices:manage", STAFF, ready, note),
        "list_suppliers": Call("suppliers:read", ALL),
        "get_supplier": Call("suppliers:read", ALL, supplier),
        "add_supplier": Call("suppliers:write", KEEPERS, None, {"name": "New Ltd"}),
        "change_supplier": Call("suppliers:write", KEEPERS, supplier, {"terms_days": 30}),
        "block_supplier": Call("suppliers:write", STAFF, supplier, note),
        "unblock_supplier": Call("suppliers:write", KEEPERS, blocked, note),
        "propose_bank_account": Call("suppliers:write", KEEPERS, supplier, us_account),
        "verify_bank_account": Call("suppliers:verify", STAFF, account, note),
        "retire_bank_account": Call("suppliers:write", STAFF, account, note),
        "list_orders": Call("orders:read", ALL),
        "get_order": Call("orders:read", ALL, order),
        "add_order": Call("orders:write", KEEPERS, None, new_order),
        "change_order": Call("orders:write", KEEPERS, order, {"is_closed": True}),
        "list_paying_accounts": Call("payments:read", "payer auditor"),
        "preview_payment_run": Call("payments:read", "payer auditor", None, {"paying_account_id": sepa.pk}),
        "make_payment_run": Call("payments:write", "payer", None, confirmation),
        "list_payment_runs": Call("payments:read", "payer auditor"),
        "get_payment_run": Call("payments:read", "manager payer auditor", run),
        "download_payment_file": Call("payments:read", "payer auditor", run),
        "mark_payment_run_paid": Call("payments:write", "payer", run),
        "mark_transfer_paid": Call("payments:write", "payer", run),
        "return_transfer": Call("payments:write", "payer", run, note),
        "ask_to_void_payment_run": Call("payments:write", "payer", run, note),
        "void_payment_run": Call("payments:void", "manager payer", disputed, note),
        "keep_payment_run": Call("payments:void", "manager payer", disputed, note),
        "settle_invoice": Call("payments:write", "payer", ready, {"revision": ready.revision}),
        "reverse_payment": Call("payments:write", "payer", paid, {"revision": paid.revision} | note),
        "rule_on_credit": Call("payments:write", "payer", credit, ruling | note),
        "get_bank_check": Call("payments:read", "payer auditor", prepare=restored),
        "mark_paid_since_backup": Call(
            "payments:write", "payer", None, {"invoice_ids": [ready.pk]}, restored
        ),
        "finish_bank_check": Call("payments:write", "payer", None, note, restored),
        "list_events": Call("events:read", ALL),
    }


@contextmanager
def undone():
    """So that each request meets the data as it was made."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
