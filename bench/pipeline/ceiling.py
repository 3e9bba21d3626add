"""How long an invoice holds the write lock in its whole life, which no number of workers can shorten."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from unittest import mock

from django.db import connection, transaction

from bench.pipeline.verdicts import verdict
from bench.rig import papers
from bench.rig.site import new_site
from reviews.notifications.services import email_outbox
from tests.support import invoices as life
from tests.support.bills import make_bill

LIVES, RUN_SIZE = 100, 25


def lock(size: str) -> bool:
    """Counts every transaction and lone write. On PostgreSQL a few of those need not wait for the lock."""
    spent: Counter[str] = Counter()
    with new_site(size):
        papers.put_suppliers_on_file(papers.SUPPLIERS)
        life.the_supplier()
        timed = partial(_while_writing, spent)
        for _ in range(LIVES // RUN_SIZE):
            approved = []
            for bill in (make_bill() for _ in range(RUN_SIZE)):
                invoice = timed("receive and screen", life.screened, bill, unsure=["total"])
                invoice = timed("correct", life.correct, invoice, confirm=["total"], waive="Checked.")
                approved.append(timed("approve", life.decide, timed("submit", life.submit, invoice)))
            timed("export", life.export, *approved)
            for invoice in approved:
                timed("mark as paid", life.settle, life.fresh(invoice))
        while email_outbox.due_emails():
            timed("send mail", email_outbox.send_due)
    for step, seconds in spent.items():
        print(f"{step:<20}{1000 * seconds / LIVES:6.1f} ms")
    print(f"{'a whole life':<20}{1000 * spent.total() / LIVES:6.1f} ms")
    ceiling, needed = 3600 * LIVES / spent.total(), 20_000 / 40  # A large team's week, in its office hours.
    return verdict(
        "Invoices an hour, at the most", f"{ceiling:,.0f}", f"{needed:.0f} or more", ceiling >= needed
    )


def _while_writing(spent: Counter[str], step: str, act: Callable, *args: object, **kwargs: object) -> object:
    @contextmanager
    def clock(runs: bool) -> Iterator[None]:
        started = time.perf_counter()
        yield
        spent[step] += (time.perf_counter() - started) * runs

    @contextmanager
    def timed_atomic(
        *args: object, atomic: Callable = transaction.atomic, **kwargs: object
    ) -> Iterator[None]:
        with clock(not connection.in_atomic_block), atomic(*args, **kwargs):
            yield

    def timed_write(execute: Callable, sql: str, *rest: object) -> object:
        with clock(not connection.in_atomic_block and sql.startswith(("INSERT", "UPDATE", "DELETE"))):
            return execute(sql, *rest)

    with mock.patch.object(transaction, "atomic", timed_atomic), connection.execute_wrapper(timed_write):
        return act(*args, **kwargs)
