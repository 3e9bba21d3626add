"""Likely duplicates go to review, are checked until they are paid, and are asked about only once."""

from dataclasses import replace
from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.checks.selectors.duplicates import find_duplicates
from reviews.core.errors import StaleError
from reviews.imports.models import PaidInvoice
from reviews.payments.models import Payment
from reviews.processing.services import failures
from reviews.suppliers.services import suppliers
from tests.support.bills import SELLER, STRANGER, make_bill
from tests.support.invoices import (
    codes,
    correct,
    decide,
    export,
    fresh,
    invoice_in,
    screened,
    settle,
    submit,
    the_supplier,
)
from tests.support.tables import import_paid

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("number", ["INV 1047", "1047", "INV-1407", "INV-1047A"])
def test_a_similar_number_goes_to_review_with_its_original(number):
    original = invoice_in("paid", number="INV-1047")
    finding = screened(make_bill(number=number)).findings.get()
    assert (finding.code, finding.other_invoice) == ("possible_duplicate", original)


def test_the_same_invoice_under_another_supplier_record_goes_to_review(reviewer):
    the_supplier(STRANGER)
    invoice_in("paid", number="INV-1047")
    assert codes(screened(make_bill(number="INV-1047", supplier=STRANGER))) == ["possible_duplicate"]


@pytest.mark.parametrize("party", [SELLER, STRANGER])
def test_an_imported_paid_invoice_stops_its_copy_whether_or_not_the_supplier_is_on_file(supplier, party):
    import_paid("INV-1047", supplier=party.name.upper())
    copy = screened(make_bill(number="INV-1047", supplier=party))
    assert (copy.failure_reason, "imported paid invoice INV-1047" in copy.failure_message) == (
        "duplicate",
        True,
    )
    assert "possible_duplicate" in codes(screened(make_bill(number="1047", supplier=party)))


def test_an_import_sends_back_what_it_shows_to_be_paid_already():
    invoice = invoice_in("payment_ready", number="INV-1047")
    assert "goes back to review" in import_paid("INV-1047").remarks[0]
    assert (fresh(invoice).state, codes(invoice)) == ("needs_review", ["possible_duplicate"])


@pytest.mark.parametrize("pay", [export, settle])
def test_the_check_runs_once_more_before_payment(pay):
    invoice = invoice_in("payment_ready", number="INV-1047")
    import_paid("INV-5")
    PaidInvoice.objects.update(invoice_number="INV-1047", number_key="INV1047")
    with pytest.raises(StaleError, match="possible duplicate"):
        pay(invoice)
    assert (fresh(invoice).state, Payment.objects.count()) == ("needs_review", 0)


def test_a_copy_that_waits_in_review_does_not_hold_up_its_original():
    original = invoice_in("payment_ready", number="INV-1047")
    screened(make_bill(number="INV-1047A"))
    assert export(original).payments.count() == 1


def test_not_a_duplicate_is_remembered_for_the_pair_and_for_no_other():
    first = invoice_in("needs_review", number="INV-1047")
    second = submit(correct(screened(make_bill(number="INV/1047")), waive="Two deliveries."))
    first = submit(correct(first, confirm=["total"]))
    assert export(decide(first), decide(second, note="Agreed.")).payments.count() == 2
    assert screened(make_bill(number="INV-1047A")).findings.count() == 2


def test_the_ruling_lapses_when_the_other_invoice_changes():
    first = invoice_in("needs_review", number="INV-1047")
    submit(correct(screened(make_bill(number="INV-1047A")), waive="Two deliveries."))
    assert codes(correct(first, confirm=["total"], invoice_number="INV-1047A")) == ["possible_duplicate"]


@pytest.mark.parametrize("number", ["INV-1047", "INV-1047A"])
def test_accepting_a_reissue_does_not_clear_the_rejected_invoice_when_that_is_reopened(admin, number):
    rejected = invoice_in("failed", number="INV-1047")
    reissue = screened(make_bill(number=number, issued=date(2026, 3, 20)))
    submit(correct(reissue, waive="It replaces the rejected one."))
    failures.reopen(invoice_id=rejected.pk, actor=admin, note="We did order it.")
    assert codes(rejected) == ["possible_duplicate"]


@pytest.mark.parametrize("day", [date.min, date.max])
def test_a_date_at_the_end_of_the_calendar_is_left_for_the_reviewer(supplier, reviewer, day):
    suppliers.save(supplier_id=supplier.pk, values={"terms_days": 30}, actor=reviewer)
    assert codes(screened(invoice_date=day, due_date=None)) == ["missing_field"]


@pytest.mark.parametrize("party", [SELLER, replace(STRANGER, tax_id="DE136695976")])
def test_the_search_scans_no_table(party):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL rightly scans tables as small as these.")
    invoice = screened(make_bill(supplier=party))
    import_paid("OLD-1")
    with CaptureQueriesContext(connection) as queries:
        find_duplicates(invoice)
    with connection.cursor() as cursor:
        searches = [query["sql"] for query in queries if " WHERE " in query["sql"]]
        steps = [row[3] for sql in searches for row in cursor.execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()]
    assert any("paidinvoice" in step for step in steps)
    assert not [step for step in steps if step.startswith("SCAN")]
