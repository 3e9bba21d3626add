"""Waivers that 0.1.0 stored under a hash of their message survive the migration."""

import hashlib
from dataclasses import replace
from datetime import date
from decimal import Decimal
from importlib import import_module

import pytest
from django.apps import apps

from extraction.reading import Conflict
from reviews.checks.rules.fraud import FraudHistory, SuspiciousSender
from reviews.suppliers.services import suppliers
from tests.support.bills import IBAN, OTHER_IBAN, SELLER, STRANGER, make_bill, reading_of
from tests.support.invoices import codes, correct, invoice_in, screened, the_supplier
from tests.support.people import the
from tests.support.policies import add_rule
from tests.support.tables import import_paid, order_of

pytestmark = pytest.mark.django_db

migration = import_module("reviews.migrations.0002_payment_terms")
NOT_VERIFIED = "Nothing is paid to it until a second person has verified it."


def read_as(**changes):
    bill = make_bill()
    return screened(bill, reading=replace(reading_of(bill), **changes))


def add_supplier(**values):
    return suppliers.save(values={"name": STRANGER.name, **values}, actor=the("admin"))


def waive_as_then(invoice, message, basis=None):
    """Leave the invoice's one finding as 0.1.0 wrote it, waived, and then migrate."""
    row = invoice.findings.get()
    row.key = hashlib.sha256(f"{row.code}|{row.field}|{basis or message}".encode()).hexdigest()[:16]
    row.message, row.waived_by, row.waiver_note = message, the("reviewer"), "Seen."
    row.save()
    migration.rekey_findings(apps, None)


def assert_survives(invoice, message, basis=None):
    waive_as_then(invoice, message, basis)
    assert correct(invoice).findings.get().waiver_note == "Seen."  # The checks have run again.


@pytest.mark.parametrize(
    ("misread", "message"),
    [
        ({"total": Decimal("125.00")}, "Subtotal and tax come to 120.00 EUR, but the total is 125.00 EUR."),
        (
            {"supplier_tax_id": "DE136695976"},
            f"The invoice gives DE136695976, but {SELLER.name} has {SELLER.tax_id}.",
        ),
        (
            {"supplier_name": "Nortwind Paper Ltd", "supplier_tax_id": None, "iban": None},
            f"Nortwind Paper Ltd was taken for {SELLER.name}, but no tax id or bank account confirms it.",
        ),
        (
            {"supplier_name": "Acme, Inc."},
            f"The invoice names Acme, Inc., but its tax id is that of {SELLER.name}.",
        ),
        ({"iban": OTHER_IBAN}, f"{OTHER_IBAN} is not a verified account of {SELLER.name}. {NOT_VERIFIED}"),
    ],
)
def test_a_waiver_on_a_field_survives(misread, message):
    assert_survives(screened(**misread), message)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"several_invoices": True}, "The file seems to hold more than one invoice."),
        ({"addressee": "Oakhollow Ltd"}, "It is addressed to Oakhollow Ltd, not to {company.name}."),
        (
            {"conflicts": (Conflict("total", on_page="12.00", in_xml="120.00"),)},
            "Total is 12.00 on the page, but 120.00 in the data embedded in the file.",
        ),
    ],
)
def test_a_waiver_on_the_reading_survives(changes, message, company):
    assert_survives(read_as(**changes), message.format(company=company))


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ({"number": "PO-1"}, "Order PO-7731 is not on file."),
        ({"currency": "USD"}, "Order PO-7731 is in USD, but the invoice is in EUR."),
        ({"is_closed": True}, "Order PO-7731 is closed."),
        ({}, "It asks for 100.00 EUR before tax, but order PO-7731 has 50.00 EUR left of 50.00 EUR."),
    ],
)
def test_a_waiver_on_an_order_survives(order, message):
    order_of(50, **order)
    assert_survives(screened(), message, f"{message}|120.00 EUR")


def test_a_waiver_on_another_suppliers_order_survives():
    order_of(500, supplier=add_supplier())
    message = f"Order PO-7731 was placed with {STRANGER.name}."
    assert_survives(screened(), message, f"{message}|120.00 EUR")


def test_a_waiver_on_another_suppliers_account_survives(supplier):
    add_supplier()
    message = f"{IBAN} is not a verified account of {STRANGER.name}. {NOT_VERIFIED}"
    invoice = screened(make_bill(supplier=replace(STRANGER, iban=IBAN)))
    assert_survives(invoice, f"{message} {IBAN} is on file for {supplier}.")


def test_a_waiver_on_the_currency_survives():
    suppliers.save(supplier_id=the_supplier().pk, values={"currency": "USD"}, actor=the("admin"))
    assert_survives(screened(), f"It is in EUR, but {SELLER.name} usually bills in USD.")


def test_a_waiver_on_a_split_purchase_survives(manager):
    add_rule(manager, at_least=200)
    screened(make_bill(number="A-100"))
    assert_survives(
        screened(make_bill(number="X-57", issued=date(2026, 3, 13))),
        "With invoice A-100 from the same week it comes to 240.00 EUR, yet each stays under the "
        "approval limit of 200.00 EUR. It may be one purchase, split.",
    )


def test_a_waiver_on_an_unusual_amount_survives(supplier):
    import_paid(*(f"OLD-{n}" for n in range(5)), total="1.00")
    message = "120.00 EUR is far above this supplier's recent invoices, of which the largest was 1.00 EUR."
    assert_survives(screened(), message, "120.00 EUR")


def test_a_ruling_of_not_a_duplicate_survives():
    first, second = invoice_in("paid", number="INV-77"), screened(make_bill(number="INV-077"))
    sides = sorted(f"{each.pk}|None|{each.invoice_number}|2026-03-14|EUR|1.2E+2" for each in (first, second))
    message = f"Invoice #{first.pk} has the same supplier and total, and nearly the same number."
    assert_survives(second, message, "|".join(["SIMILAR_NUMBER", *sides]))


def test_the_key_of_a_look_alike_sender_is_migrated():
    (finding,) = SuspiciousSender().compare(FraudHistory("a@northwlnd.example", ["a@northwind.example"]))
    message = (
        "It was sent from northwlnd.example, which looks like the supplier's northwind.example but is not."
    )
    assert migration.make_key(finding.code, "", migration.parse_message(finding.code, message)) == finding.key


@pytest.mark.parametrize(("total_then", "still_open"), [("120.00", []), ("50.00", ["missing_po"])])
def test_a_migrated_waiver_holds_only_for_the_total_that_it_was_given_for(total_then, still_open):
    invoice, message = screened(make_bill(po_number=None)), "The invoice names no purchase order."
    waive_as_then(invoice, message, f"{message}|{total_then} EUR")
    invoice = correct(invoice)
    assert codes(invoice) == still_open
    assert codes(correct(invoice, tax=Decimal(30), total=Decimal(130))) == ["missing_po"]
