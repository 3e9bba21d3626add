"""The sample company, and the command that makes it."""

from datetime import UTC, date, datetime, timedelta
from io import StringIO

import pytest
from django.contrib.auth import authenticate
from django.core.management import call_command
from django.utils import timezone

from extraction.reader import read
from reviews.accounts.models import Role, User
from reviews.audit.models import Event
from reviews.audit.services import verification
from reviews.checks.models import InvoiceFinding
from reviews.checks.rules.low_confidence import Thresholds, reading_doubts
from reviews.core.errors import RefusedError
from reviews.demo import clock, company
from reviews.demo.documents import build_document
from reviews.demo.parties import sample_suppliers
from reviews.intake.models import Mail
from reviews.invoices.models import BAD_FILES, Invoice, State
from reviews.payments.models import Payment
from reviews.payments.services import plans


def demo(*arguments):
    output = StringIO()
    call_command("demo", *arguments, stdout=output)
    return output.getvalue()


def values(rows, name):
    return set(rows.values_list(name, flat=True))


@pytest.mark.parametrize("category", sample_suppliers())
def test_a_plain_invoice_raises_no_doubt(category):
    for serial, issued in enumerate((date(2026, 11, 12), date(2026, 12, 9), date(2027, 1, 4))):
        document = build_document(sample_suppliers()[category], serial=serial, issued=issued)
        for each in (document, document.amended(po_number="")):
            reading = read(each.render().data)
            assert [doubt.message for doubt in reading_doubts(reading, Thresholds())] == []
            assert (reading.remarks, reading.value("po_number") or "") == ((), each.bill.po_number)


@pytest.mark.real_history
@pytest.mark.django_db
@pytest.mark.slow
def test_the_demo_runs_every_scenario_once_and_its_trail_verifies():
    assert "Password: chosen" in demo("--password", "chosen")

    assert all(authenticate(username=role.value, password="chosen").roles == [role] for role in Role)
    assert values(Invoice.objects, "state") == set(State)
    assert values(Invoice.objects.open_failures(), "failure_reason") >= {
        *("approval_timeout", "duplicate", "encrypted", "not_an_invoice", "rejected", "unreadable")
    }
    assert values(InvoiceFinding.objects.filter(invoice__state=State.NEEDS_REVIEW), "code") >= {
        *("bank_account_changed", "missing_po", "totals_mismatch", "unknown_supplier"),
        *("corrects_invoice", "new_wording", "not_by_transfer", "other_payee"),
    }
    assert Invoice.objects.filter(state=State.PAYMENT_READY, amount_due_minor=0).count() == 1
    assert values(Event.objects.filter(invoice__state=State.PAID), "action") >= {
        *("attempt_failed", "comment", "correct", "duplicate_received", "retry_reading", "send_back")
    }
    assert values(Payment.objects, "status") == {"exported", "paid", "returned"}
    assert Mail.objects.exclude(problem="").exclude(invoices__failure_reason__in=BAD_FILES).count() == 1
    payable = [invoice for invoice in plans.ready_invoices() if not plans.left_out_reason(invoice)]
    accounts = {(invoice.currency, bool(invoice.round.bank_account.iban)) for invoice in payable}
    assert accounts == {("EUR", True), ("USD", False)}

    moments = list(Event.objects.values_list("at", flat=True))
    assert moments == sorted(moments)
    assert moments[0] + timedelta(weeks=5) < moments[-1] <= timezone.now()
    assert list(verification.find_problems()) == []

    assert "chosen earlier" in demo()
    assert Event.objects.count() == len(moments)
    assert "Password: another" in demo("--password", "another")
    assert authenticate(username="payer", password="another")


def test_the_demo_refuses_a_folder_that_is_in_use(admin):
    with pytest.raises(RefusedError, match="in use"):
        demo()
    assert list(User.objects.all()) == [admin]


@pytest.mark.django_db
def test_an_interrupted_demo_leaves_nothing_and_the_right_time():
    def interrupt():
        if Invoice.objects.exists():
            raise KeyboardInterrupt

    before = timezone.now()
    with pytest.raises(KeyboardInterrupt):
        company.create(password="demo", progress=interrupt)

    assert not company.is_present()
    assert not User.objects.exists()
    assert timezone.now() >= before


def test_working_time_skips_nights_and_weekends():
    monday_at_ten = datetime(2026, 1, 12, 10, tzinfo=UTC)
    assert clock.working_time_before(monday_at_ten, 3 * clock.HOUR) == datetime(2026, 1, 9, 15, tzinfo=UTC)
