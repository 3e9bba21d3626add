"""An invoice that was read writes only its changes, and loses none of them."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from reviews.invoices.models import Invoice
from reviews.suppliers.models import Supplier
from tests.support.invoices import fresh, invoice_in


@pytest.fixture
def invoice(supplier):
    return fresh(invoice_in("needs_review"))


def test_only_what_differs_is_written(invoice):
    invoice.po_number = "PO-77"
    with CaptureQueriesContext(connection) as queries:
        invoice.save()
    assert fresh(invoice).po_number == "PO-77"
    assert "total_minor" not in queries[0]["sql"]


def test_a_list_changed_in_place_is_written(invoice):
    invoice.confirmed_fields.append("total")
    invoice.save()
    assert fresh(invoice).confirmed_fields == ["total"]


def test_a_value_changed_back_is_written(invoice):
    for number in ("PO-77", invoice.po_number):
        invoice.po_number = number
        invoice.save()
        assert fresh(invoice).po_number == number


def test_a_change_that_was_rolled_back_is_written_by_the_next_save(invoice):
    invoice.po_number = "PO-77"
    with transaction.atomic():
        invoice.save()
        transaction.set_rollback(True)
    invoice.save()
    assert fresh(invoice).po_number == "PO-77"


def test_a_value_changed_back_after_a_refresh_is_written(invoice):
    first = invoice.po_number
    Invoice.objects.update(po_number="PO-77")
    invoice.refresh_from_db(fields=["po_number"])
    invoice.po_number = first
    invoice.save()
    assert fresh(invoice).po_number == first


def test_a_related_row_that_is_saved_after_it_was_assigned_is_written(invoice):
    Invoice.objects.update(supplier=None)
    invoice = fresh(invoice)
    invoice.supplier = Supplier(name="Late Ltd")
    invoice.supplier.save()
    invoice.save()
    assert fresh(invoice).supplier.name == "Late Ltd"


def test_a_second_save_still_spares_what_neither_has_changed(invoice):
    invoice.po_number = "PO-77"
    invoice.save()
    invoice.invoice_number = "INV-78"
    with CaptureQueriesContext(connection) as queries:
        invoice.save()
    assert (fresh(invoice).po_number, fresh(invoice).invoice_number) == ("PO-77", "INV-78")
    assert "total_minor" not in queries[0]["sql"]
