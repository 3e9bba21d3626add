"""The daily counts and the search index agree with the stored rows, on both databases."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from math import ceil
from random import Random
from zoneinfo import ZoneInfo

import pytest
from django.core.management.sql import emit_post_migrate_signal, emit_pre_migrate_signal
from django.db import connection
from django.db.migrations import Migration

from reviews.core.periods import Period
from reviews.invoices.fields import InvoiceFields
from reviews.invoices.models import LISTED, Document, Invoice, Route, State, Stay, StoredReading
from reviews.reporting.derived import search, table_setup
from reviews.reporting.derived.daily_counts import INVOICES
from reviews.reporting.selectors import performance
from reviews.suppliers.models import Supplier

pytestmark = pytest.mark.slow

START = datetime(2026, 3, 25, tzinfo=UTC)  # London's clocks change four days later.
ZONES = ("UTC", "Europe/London", "Asia/Kathmandu", "America/Lima", "Pacific/Kiritimati")


@pytest.fixture(params=[pytest.param("db", marks=pytest.mark.django_db), "postgresql_db"], autouse=True)
def database(request):
    request.getfixturevalue(request.param)


def moment(rng):
    """Often at a midnight, or just before one."""
    return START + timedelta(hours=rng.randrange(0, 240, 3), microseconds=rng.choice((0, -1)))


def unsaved(**values):
    document, _ = Document.objects.get_or_create(sha256="0" * 64, size=1)
    return Invoice(document=document, **values)


def found(text, limit=1000):
    return set(
        Invoice.objects.filter(search.find_invoices(text, limit=limit).condition).values_list("pk", flat=True)
    )


def contents():
    with connection.cursor() as cursor:
        return [
            sorted(cursor.execute(f"SELECT * FROM {table.name}").fetchall()) for table in table_setup.TABLES
        ]


def test_daily_counts_agree_with_the_rows_in_any_time_zone_and_after_a_rebuild():
    rng = Random(8)
    first, *_ = Invoice.objects.bulk_create([unsaved(received_at=moment(rng)) for _ in range(80)])
    ids = list(Invoice.objects.values_list("pk", flat=True))
    for change in (
        *({"route": route} for route in Route),
        {"state": State.NEEDS_REVIEW},
        {"state": State.FAILED, "failure_reason": "rejected"},
        {"reviewed_at": START, "corrected_fields": ["total"]},
        {"filed_as": "ignored"},
        {"received_at": START},
        {"filed_as": ""},
    ):
        Invoice.objects.filter(pk__in=rng.sample(ids, 20)).update(**change)
    Invoice.objects.filter(pk__in=ids[-5:]).delete()
    Stay.objects.bulk_create(
        Stay(
            invoice=first, state="received", ended_at=moment(rng), milliseconds=int(rng.lognormvariate(6, 3))
        )
        for _ in range(300)
    )

    for zone in ZONES:
        period = Period(date(2026, 3, 26), date(2026, 4, 1), ZoneInfo(zone))
        listed = Invoice.objects.filter(LISTED)
        rows = listed.filter(received_at__range=period.moments)
        names = ("state", "failure_reason", "route")
        assert INVOICES.count(*names, period=period) == Counter(rows.values_list(*names))
        assert performance.count_outcomes(period).corrected.total() == rows.exclude(reviewed_at=None).count()
        for parts in (period.split(days=1), period.split(days=3)):
            routes = [listed.filter(received_at__range=part.moments).values_list("route") for part in parts]
            plain = [(len(each), list(each).count(("straight",))) for each in routes]
            assert performance.count_received(parts) == plain
        lengths = sorted(stay.milliseconds / 1000 for stay in performance.finished_stays("received", period))
        ranked = (lengths[ceil(len(lengths) * percent / 100) - 1] for percent in (50, 90))
        assert performance.time_in_status(period) == {
            "received": performance.TimeInStatus(len(lengths), *ranked)
        }

    kept = contents()
    emit_pre_migrate_signal(0, False, "default", plan=[(Migration("next", "reviews"), False)])
    assert not set(connection.introspection.table_names()) & {table.name for table in table_setup.TABLES}
    emit_post_migrate_signal(0, False, "default")
    assert contents() == kept


def test_search_follows_each_change_to_an_invoice_its_reading_and_its_supplier():
    invoice, other = unsaved(file_name="Ölpreis.PDF"), unsaved()
    invoice.details = InvoiceFields(invoice_number="RE-0042", currency="JPY", total=Decimal(7500))
    other.details = InvoiceFields(invoice_number="X", currency="EUR", total=Decimal("75.00"))
    invoice.save(), other.save()
    StoredReading.objects.create(invoice=invoice, text='a 12" spanner, 100% steel')
    invoice.supplier = Supplier.objects.create(name="Acme", name_key="acme")
    invoice.save()
    for text in ("Ölpreis.pdf", "re 0042", "004", "7,500", '12"', "PANN", "acme 100% a", "7500 steel"):
        assert found(text) == {invoice.pk}, text
    assert (found("75.00"), found("sp_nner"), found('" OR "')) == ({other.pk}, set(), set())

    Supplier.objects.update(name_key="zenith")
    invoice.details = replace(invoice.details, invoice_number="RE-9")
    invoice.save()
    assert (found("acme"), found("0042"), found("zenith re-9 steel")) == (set(), set(), {invoice.pk})
    StoredReading.objects.all().delete()
    assert found("steel") == set()


def test_a_search_with_too_many_matches_to_count_still_finds_them_all():
    invoices = Invoice.objects.bulk_create([unsaved(file_name=name) for name in ("rent", "fuel") * 4])
    assert not search.find_invoices("rent", limit=2).is_complete
    assert found("rent", limit=2) == found("rent") == {invoice.pk for invoice in invoices[::2]}


def test_a_table_is_rebuilt_when_its_definition_changes(monkeypatch):
    unsaved(route=Route.REVIEW).save(), unsaved().save()
    changed = replace(INVOICES, rows=INVOICES.rows.filter(route=Route.REVIEW))
    monkeypatch.setattr(table_setup, "TABLES", [changed])
    table_setup.install(connection)
    unsaved().save()
    assert changed.count("route") == {("review",): 1}
