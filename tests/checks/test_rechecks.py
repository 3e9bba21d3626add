"""After a wide change, the invoices in review are checked again outside the lock."""

from dataclasses import replace
from unittest import mock

import pytest

from reviews.checks.services import checking
from reviews.companies.services import save_controls
from reviews.core import lock
from reviews.suppliers.services import suppliers
from tests.support.bills import STRANGER, make_bill
from tests.support.invoices import actions, codes, correct, fresh, screened
from tests.support.people import the
from tests.support.tables import import_table, order_of

pytestmark = pytest.mark.django_db

CHANGES = {
    "supplier": lambda: suppliers.save(values={"name": "Acme"}, actor=the("admin")),
    "import": lambda: import_table("suppliers", "name\nAcme\n"),
    "order": lambda: order_of(100, number="PO-1"),
    "controls": lambda: save_controls(values={"unusual_multiple": 5}, actor=the("admin")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_invoice_that_a_change_leaves_as_it_is_costs_no_time_under_the_lock(change):
    save_controls(values={"review_unknown_orders": False}, actor=the("admin"))
    screened(make_bill(supplier=STRANGER))
    run_checks, was_locked = checking.run_checks, set()

    def watched(context):
        was_locked.add(lock._held.get())
        return run_checks(context)

    with mock.patch.object(checking, "run_checks", watched):
        CHANGES[change]()
    assert was_locked == {False}


def test_a_supplier_that_is_added_in_review_answers_its_other_invoices_too():
    first, second = (screened(make_bill(supplier=replace(STRANGER, iban=""))) for _ in range(2))
    added = correct(first, add_supplier=True).supplier
    assert (fresh(second).supplier, codes(second), actions(second)[-1]) == (added, [], "recheck")
