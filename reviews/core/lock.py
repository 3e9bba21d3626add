"""The global write lock. Every business transaction takes the lock, then re-reads, then decides.

The lock orders the audit trail, and prevents races that row locks would miss, such as between two copies
of one invoice. Do nothing slow while holding it: no parsing, no mail, no HTTP.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import transaction

from reviews.audit.models import AuditHead
from reviews.core.errors import RefusedError
from reviews.invoices.models import Invoice

_held = ContextVar("write_lock_held", default=False)


@contextmanager
def write_lock() -> Iterator[None]:
    """A transaction that runs alone. On SQLite the IMMEDIATE transaction is itself the lock."""
    with transaction.atomic():
        if not _held.get():
            AuditHead.objects.select_for_update().get_or_create(pk=1)
        token = _held.set(True)
        try:
            yield
        finally:
            _held.reset(token)


@contextmanager
def locked_invoice(invoice_id: int) -> Iterator[Invoice]:
    """Take the write lock, then load the invoice."""
    with write_lock():
        try:
            invoice = Invoice.objects.get(pk=invoice_id)
        except Invoice.DoesNotExist:
            raise RefusedError(f"There is no invoice #{invoice_id}.") from None
        yield invoice


def assert_locked() -> None:
    if not _held.get():
        raise RuntimeError("This needs the write lock.")
