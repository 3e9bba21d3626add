"""Times a ledger export and the month-end list, among 200,000 invoices on SQLite.

Run `python -m bench.bookkeeping`.
"""

import os
import tempfile
import time
from contextlib import contextmanager
from datetime import timedelta
from unittest import mock

import django
import time_machine
from django.core.management import call_command
from django.db import connection, transaction
from django.utils import timezone

from invoiceflow import home

INVOICES, OPEN = 200_000, 2_000


@contextmanager
def timed(label):
    started, used = time.perf_counter(), time.process_time()
    yield
    print(f"{label}: {time.perf_counter() - started:.2f} s, {time.process_time() - used:.2f} s of CPU")


def clone(row, first, last, **expressions):
    """Copy a row once for each `n` from first to last, with SQL for the columns that differ."""
    table, names = row._meta.db_table, [field.column for field in row._meta.concrete_fields]
    values = ", ".join(expressions.get(name, f'"{name}"') for name in names)
    columns = ", ".join(f'"{name}"' for name in names)
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE ns(n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM ns WHERE n < {last}) "
            f"INSERT INTO {table} ({columns}) SELECT {values} FROM ns, {table} "
            f"WHERE {row._meta.pk.column} = {row.pk}"
        )


def multiply(invoice, first, last):
    clone(invoice.round, first, last, id="n", invoice_id="n")
    clone(invoice, first, last, id="n", round_id="n", discriminator="n")
    for step, event in enumerate(invoice.events.all()):
        clone(event, first, last, number=f"1000000 + n * 10 + {step}", invoice_id="n")


def measure():
    from reviews.formats.ledgers import Options  # noqa: PLC0415 - only once Django is set up.
    from reviews.services import ledger  # noqa: PLC0415
    from reviews.workflow import lock, waking  # noqa: PLC0415
    from tests.support.invoices import decide, invoice_in  # noqa: PLC0415
    from tests.support.people import the  # noqa: PLC0415
    from tests.web.pages import signed_in, url  # noqa: PLC0415

    with waking.without_waking(), transaction.atomic():
        with time_machine.travel(earlier := timezone.now() - timedelta(days=2)):
            first, waiting = invoice_in("awaiting_approval"), invoice_in("awaiting_approval")
        multiply(decide(first), 3, INVOICES - OPEN + 1)
        multiply(waiting, INVOICES - OPEN + 2, INVOICES)
    payer = the("payer")
    client = signed_in(payer)

    def get(label, address):
        with timed(label):
            response = client.get(address, headers={"host": "127.0.0.1"})
            assert response.status_code == 200
            assert sum(map(len, response))

    @contextmanager
    def timed_lock():
        with timed("  of which under the write lock"), lock.write_lock():
            yield

    get("The ledger page", url("ledger"))
    options = Options("xero", account="5000", tax_code="S20")
    rounds = [each.round_id for each in ledger.preview(ledger.waiting(), options).going]
    with timed(f"An export of {len(rounds):,}"), mock.patch.object(ledger, "write_lock", timed_lock):
        ledger.export(round_ids=rounds, options=options, request_key="bench", actor=payer)

    for day, count in ((timezone.localdate(), OPEN), (earlier.date(), INVOICES)):
        for route in ("month_end", "month_end_csv", "month_end_xlsx"):
            get(f"{route}, {count:,} open", f"{url(route)}?day={day}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(INVOICEFLOW_HOME=folder, DJANGO_SETTINGS_MODULE="invoiceflow.settings")
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        home.prepare()
        django.setup()
        call_command("migrate", verbosity=0)
        measure()


if __name__ == "__main__":
    main()
