"""How long a page of the API's lists takes among 200,000 invoices and 1,000,000 events.

    python bench/api_lists.py       # on a throwaway SQLite file, or on the empty database in DATABASE_URL

The rows are copies made in SQL, so they are fit only for timing: nearly all are paid, as after some years.
"""

import json
import os
import statistics
import tempfile
import time
from importlib import import_module

import django
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client

from invoiceflow import home

INVOICES, EVENTS, SUPPLIERS = 200_000, 1_000_000, 400
QUERIES = """
    invoices invoices?limit=200 invoices?order=newest invoices?state=paid invoices?state=paid&order=newest
    invoices?state=needs_review invoices?state=paid&state=failed invoices?state=exported
    invoices?invoice_number=199999 invoices?po_number=199999 invoices?finding=missing_po
    invoices?finding=spot_check invoices?reason=rejected invoices?reason=encrypted invoices?currency=JPY
    invoices?kind=credit_note invoices?due_from=2030-01-01 invoices?received_from=2030-01-01T00:00:00Z
    invoices?received_from=2020-01-01T00:00:00Z invoices?awaiting_me=true invoices/199999 suppliers
    invoices?supplier_id=7 events events?invoice_id=199999
""".split()


def copy(model, count, **columns):
    """Rows 2 to `count`, each like the first but for the columns, which are SQL in terms of its number n."""
    table, names = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
    listed = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(columns.get(name, f't."{name}"') for name in names)
    numbers = f"WITH RECURSIVE s(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM s WHERE n < {count})"
    with connection.cursor() as cursor:
        cursor.execute(f"{numbers} INSERT INTO {table} ({listed}) SELECT {values} FROM s, {table} t")


@transaction.atomic
def fill(models):
    """Returns a manager."""
    manager = models.User.objects.create(username="manager", is_manager=True)
    supplier = models.Supplier.objects.create(name="Acme", name_key="acme")
    copy(models.Supplier, SUPPLIERS, id="n", name_key="'acme' || n")
    document = models.Document.objects.create(sha256="0" * 64, size=1)
    lines = [{"description": "Copier paper, A4, box of five reams", "amount": "20.00"}] * 5
    invoice = models.Invoice.objects.create(
        document=document, supplier=supplier, source="mail", currency="EUR", total_minor=12_000, lines=lines
    )
    models.ApprovalRound.objects.create(
        invoice=invoice, number=1, steps_json=[], policy_version=1, closed_at=invoice.received_at
    )
    copy(models.ApprovalRound, INVOICES, id="n", invoice_id="n")
    is_recent, is_rejected, number = f"n > {INVOICES - 500}", "n % 50 = 0", "CAST(n AS TEXT)"
    copy(
        models.Invoice,
        INVOICES,
        id="n",
        round_id=f"CASE WHEN {is_recent} THEN NULL ELSE n END",
        state=f"CASE WHEN {is_rejected} THEN 'failed' WHEN {is_recent} THEN 'needs_review' ELSE 'paid' END",
        failure_reason=f"CASE WHEN {is_rejected} THEN 'rejected' ELSE '' END",
        supplier_id=f"1 + n % {SUPPLIERS}",
        number_key=number,
        order_key=number,
    )
    models.InvoiceFinding.objects.create(invoice=invoice, code="missing_po", message="It names no order.")
    is_open = f"n * 4 > {INVOICES - 500}"
    waiver = f"CASE WHEN {is_open} THEN NULL ELSE {manager.pk} END"
    copy(models.InvoiceFinding, INVOICES // 4, id="n", invoice_id="n * 4", waived_by_id=waiver)
    text = json.dumps({"actor": None, "note": "", "changes": {}, "data": {}})
    models.Event.objects.create(number=1, at=invoice.received_at, action="read", invoice=invoice, text=text)
    copy(models.Event, EVENTS, number="n", invoice_id=f"1 + (n - 1) / {EVENTS // INVOICES}")
    models.AuditHead.objects.update_or_create(pk=1, defaults={"number": EVENTS})
    return manager


def main():
    home.prepare()
    django.setup()
    call_command("migrate", verbosity=0)
    manager = fill(import_module("reviews.models"))
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # As autovacuum would have.
    tokens = import_module("reviews.services.api_tokens")
    secret = tokens.create(name="Bench", scopes=tokens.scopes_for(manager), days=1, actor=manager)
    client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})
    for query in QUERIES:
        seconds = []
        for _ in range(5):
            start = time.perf_counter()
            response = client.get(f"/api/v1/{query}")
            seconds.append(time.perf_counter() - start)
            assert response.status_code == 200, response.content
        print(f"{statistics.median(seconds) * 1000:6.0f} ms  {query}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(INVOICEFLOW_HOME=folder, DJANGO_SETTINGS_MODULE="invoiceflow.settings")
        main()
