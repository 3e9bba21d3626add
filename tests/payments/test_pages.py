"""Choosing, checking and confirming a run, and what the pages offer afterwards."""

import pytest
from lxml import html

from reviews.intake.models import OutgoingServer
from reviews.notifications.models import Delivery
from reviews.payments.models import PayingAccount, PaymentRun
from reviews.suppliers.services import suppliers
from tests.support.banks import paying_account, sepa_values
from tests.support.bills import IBAN
from tests.support.invoices import decide, export, fresh, invoice_in, settle, submit
from tests.support.pages import form_values, said, signed_in, text, url

pytestmark = pytest.mark.django_db


def run_form_values(response):
    (form,) = html.fromstring(response.content.decode()).xpath("//form[.//input[@name='invoice']]")
    values = {}
    for name, value in form.form_values():
        values.setdefault(name, []).append(value)
    return values


def test_a_payer_checks_a_run_and_a_double_click_makes_it_once(payer):
    paying_account()
    invoice_in("payment_ready"), invoice_in("payment_ready"), invoice_in("payment_ready", currency="USD")
    client = signed_in(payer)
    listed = client.get(url("payments"))
    assert "The invoice is in USD, and this account pays in EUR." in text(listed)
    preview = client.post(url("new_payment_run"), run_form_values(listed))
    assert "2 transfers from SEPA, as a SEPA file: 240.00 EUR" in text(preview)
    assert not PaymentRun.objects.exists()
    answers = {client.post(url("new_payment_run"), run_form_values(preview)).url for _ in range(2)}
    run = PaymentRun.objects.get()
    assert answers == {run.get_absolute_url()}
    download = client.get(url("payment_file", run))
    assert f"payment-run-{run.pk}.xml" in download["Content-Disposition"]
    assert sepa_values(download.getvalue(), "CdtrAcct/Id/IBAN") == [IBAN] * 2
    assert "downloaded before" in text(client.get(url("payment_run", run)))


def test_a_selection_that_has_changed_is_shown_again_and_not_exported(payer):
    kept, gone = invoice_in("payment_ready"), invoice_in("payment_ready")
    client = signed_in(payer)
    preview = client.post(url("new_payment_run"), {"invoice": [kept.pk, gone.pk]})
    settle(gone, method="card")
    again = client.post(url("new_payment_run"), run_form_values(preview))
    assert "The selection has changed" in text(again)
    assert (run_form_values(again)["invoice"], PaymentRun.objects.count()) == ([str(kept.pk)], 0)
    assert said(client.post(url("new_payment_run"))) == ["Tick at least one invoice first."]


def test_a_file_with_a_returned_payment_is_withheld_from_payers_but_not_auditors(payer):
    run, client = export(invoice := invoice_in("payment_ready")), signed_in(payer)
    client.post(url("reverse_payment", invoice), {"revision": fresh(invoice).revision, "note": "Closed."})
    assert "Do not give this file to the bank" in text(client.get(url("payment_file", run), follow=True))
    assert signed_in("auditor").get(url("payment_file", run)).getvalue() == bytes(run.content)


def test_the_buttons_of_a_stale_run_page_leave_a_later_payment_of_its_invoice_alone(payer):
    invoice, client, note = invoice_in("payment_ready"), signed_in(payer), {"note": "The account is closed."}
    page = html.fromstring(client.get(export(invoice).get_absolute_url()).content.decode())
    paid, returned = (page.xpath(f"//a[.='{label}']/@href")[0] for label in ("Paid", "Returned"))
    client.post(returned, note)
    later = export(decide(submit(fresh(invoice))))

    for address in (paid, returned):
        assert "That transfer has been returned already." in text(client.post(address, note))
    assert fresh(invoice).state == "exported"
    client.post(url("mark_transfer_paid", later, 1))
    assert fresh(invoice).state == "paid"


def test_retiring_an_account_withholds_its_files_and_tells_the_payers(payer, reviewer, supplier):
    run = export(invoice_in("payment_ready"))
    signed_in(reviewer).post(url("retire_account", supplier.accounts.get()), {"note": "Fraud."})
    assert "has been retired" in said(signed_in(payer).get(url("payment_file", run)))[0]
    assert "has been retired" in payer.notices.first().text


def test_a_remittance_advice_leaves_only_when_the_payer_sends_it(payer, reviewer, supplier):
    OutgoingServer.objects.create(host="localhost", port=25, sender="ap@example.com", enabled=True)
    suppliers.save(supplier_id=supplier.pk, values={"email": "ar@example.com"}, actor=reviewer)
    run, client = export(invoice_in("payment_ready", number="<b>7</b>")), signed_in(payer)
    address, advices = url("remittance_advice", run, 1), Delivery.objects.filter(recipient="ar@example.com")
    draft = form_values(client.get(address), "//form[.//textarea]")
    assert "invoice <b>7</b> of 14 Mar 2026: 120.00 EUR" in draft["body"]
    assert (IBAN in draft["body"], advices.count()) == (False, 0)
    for _ in range(2):
        client.post(address, draft)
    assert advices.get().subject.startswith(f"Remittance advice IF-{run.pk}-1")


@pytest.mark.parametrize(
    ("bank_format", "values", "fault", "advice"),
    [
        (
            "sepa",
            {"iban": "de02 1203 0000 0000 2020 51", "town": "Köln", "country": "de"},
            "iban",
            "valid IBAN",
        ),
        (
            "nacha",
            {"routing_number": "123456780", "company_id": "1-234567890"},
            "routing_number",
            "nine digits",
        ),
    ],
)
def test_an_admin_adds_a_paying_account_as_it_is_typed(bank_format, values, fault, advice):
    client, address = signed_in("admin"), f"{url('add_paying_account')}?format={bank_format}"
    values = (
        form_values(client.get(address), "//form[@id='dialog-form']")
        | values
        | {"name": "Main", "holder_name": "Us"}
    )
    assert advice in text(client.post(address, values | {fault: values[fault][:-1] + "9"}))
    client.post(address, values)
    assert PayingAccount.objects.get().currency == {"sepa": "EUR", "nacha": "USD"}[bank_format]
