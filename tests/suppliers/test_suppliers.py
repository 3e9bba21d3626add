"""Matching, blocking and merging suppliers."""

from dataclasses import replace
from datetime import date

import pytest

from reviews.approvals.selectors import approvers
from reviews.approvals.services import policy
from reviews.audit.services import verification
from reviews.coding.rules import CodingSplit
from reviews.coding.selectors import supplier_coding
from reviews.coding.services import coding
from reviews.core.errors import NotPermittedError, RefusedError
from reviews.invoices.models import Invoice
from reviews.payments.services import manual_payments, plans
from reviews.reviewing.services import review
from reviews.suppliers.models import Supplier
from reviews.suppliers.services import bank_accounts, default_coding, merging, suppliers
from tests.support.bills import IBAN, OTHER_IBAN, SELLER, STRANGER, make_bill
from tests.support.invoices import (
    actions,
    codes,
    correct,
    decide,
    export,
    fresh,
    invoice_in,
    screened,
    submit,
)
from tests.support.people import make_user, the
from tests.support.tables import order_of

pytestmark = pytest.mark.django_db


def change(supplier, **values):
    return suppliers.save(supplier_id=supplier.pk, values=values, actor=the("reviewer"))


@pytest.mark.parametrize(
    ("name", "tax_id", "iban", "is_matched", "found"),
    [
        ("NORTHWIND PAPER LIMITED", None, None, True, []),
        ("Northwind Paper", "980780684", None, True, []),
        ("NW Office Supplies", None, None, True, []),
        ("Northwind", None, IBAN, True, []),
        ("Nortwind Paper Ltd", None, None, True, ["supplier_differs"]),
        ("Nortwind Paper Ltd", "DE136695976", IBAN, False, ["unknown_supplier"]),
        ("Copperfield Tools", None, IBAN, False, ["unknown_supplier"]),
        ("Copperfield Tools", SELLER.tax_id, None, True, ["supplier_differs"]),
    ],
)
def test_evidence_that_agrees_matches_and_the_rest_goes_to_review(
    supplier, name, tax_id, iban, is_matched, found
):
    change(supplier, aliases=["NW Office Supplies"])
    invoice = screened(supplier_name=name, supplier_tax_id=tax_id, iban=iban)
    assert (invoice.supplier == supplier, codes(invoice), Supplier.objects.count()) == (is_matched, found, 1)


@pytest.mark.parametrize(
    ("on_file", "printed"),
    [
        ("Acme and Sons Inc", "Acme & Sons, Inc."),
        ("Kern & Co. KG", "Kern und Co KG"),
        ("Mööbel Süd", "Mööbel Süd OÜ"),
        ("Fjord AS", "Fjord A/S"),
    ],
)
def test_the_way_a_name_is_joined_or_ended_does_not_count(reviewer, on_file, printed):
    known = suppliers.save(values={"name": on_file}, actor=reviewer)
    invoice = screened(supplier_name=printed, supplier_tax_id=None, iban=None)
    assert (invoice.supplier, codes(invoice)) == (known, [])


def test_another_suppliers_account_is_named(supplier, reviewer):
    suppliers.save(values={"name": STRANGER.name}, actor=reviewer)
    finding = screened(make_bill(supplier=replace(STRANGER, iban=IBAN))).findings.get()
    assert (finding.code, f"on file for {supplier}" in finding.message) == ("bank_account_changed", True)


def test_an_alias_cannot_be_another_suppliers_name(supplier, reviewer):
    suppliers.save(values={"name": STRANGER.name}, actor=reviewer)
    with pytest.raises(RefusedError, match="merge them"):
        change(supplier, aliases=["Copperfield Tools"])


def test_terms_give_a_due_date_only_where_the_invoice_gives_none(supplier):
    change(supplier, terms_days=10)
    without, printed = screened(due_date=None), screened()
    assert (without.round.snapshot.due_date, without.details.due_date) == (date(2026, 3, 24), None)
    assert printed.due_date == date(2026, 4, 13)


def test_an_unusual_currency_goes_to_review(supplier):
    change(supplier, currency="EUR")
    assert "usually bills in EUR" in screened(make_bill(currency="USD")).findings.get().message


def test_a_supplier_that_collects_by_direct_debit_is_never_in_a_bank_file(supplier):
    change(supplier, payment_method="direct_debit")
    invoice = invoice_in("payment_ready")
    assert plans.left_out_reason(invoice) == "The supplier is paid by direct debit."
    with pytest.raises(RefusedError):
        export(invoice)


def test_a_block_sends_back_the_unpaid_and_cannot_be_waived(supplier, payer, reviewer):
    invoices = [invoice_in(state) for state in ("awaiting_approval", "payment_ready", "exported")]
    suppliers.block(supplier_id=supplier.pk, actor=payer, note="Their mail was broken into.")
    assert [fresh(invoice).state for invoice in invoices] == ["needs_review", "needs_review", "exported"]
    assert codes(screened()) == ["supplier_blocked"]
    with pytest.raises(review.OpenFindingsError, match="broken into"):
        submit(correct(fresh(invoices[0]), waive="It is urgent."))
    suppliers.unblock(supplier_id=supplier.pk, actor=reviewer, note="They have confirmed.")
    assert submit(fresh(invoices[0])).state == "awaiting_approval"


@pytest.fixture
def double(supplier):
    """A second record, with an unverified account, and a way to bill under it."""
    first = correct(screened(make_bill(supplier=STRANGER)), add_supplier=True)
    return first.supplier


def billed_twice(number):
    return screened(make_bill(number=number, supplier=replace(STRANGER, iban=""), issued=date(2026, 3, 20)))


def merge(double, supplier):
    merging.merge(supplier_id=double.pk, into_id=supplier.pk, actor=the("reviewer"), note="A former name.")


def test_a_merge_moves_everything_and_finds_the_duplicates_that_were_hidden(double, supplier):
    original, copy = (
        invoice_in("payment_ready", number="INV-77"),
        decide(billed_twice("INV-77"), note="Seen."),
    )
    order = order_of(1000, number="PO-7731", supplier=double)
    merge(double, supplier)
    assert (
        list(Supplier.objects.all()) == [supplier] == list({each.supplier for each in Invoice.objects.all()})
    )
    assert (fresh(original).state, fresh(copy).state) == ("payment_ready", "needs_review")
    assert codes(copy) == ["possible_duplicate"]
    assert list(supplier.orders.all()) == [order]
    assert supplier.accounts.get(iban=OTHER_IBAN).status == "proposed"
    assert billed_twice("INV-5000").supplier == supplier
    assert list(verification.find_problems()) == []


def test_a_merge_tells_the_payers_of_a_double_payment(double, supplier, payer):
    invoice_in("paid", number="INV-77")
    copy = decide(billed_twice("INV-77"), note="Seen.")
    manual_payments.mark_invoice_paid(invoice_id=copy.pk, revision=copy.revision, actor=payer)
    merge(double, supplier)
    assert actions(copy)[-1] == "find_double_payment"
    assert payer.notices.filter(text__contains="paid twice").count() == 1
    assert list(verification.find_problems()) == []


def test_a_merge_does_not_let_the_one_who_entered_an_account_verify_it(double, supplier, reviewer, admin):
    merging.merge(supplier_id=double.pk, into_id=supplier.pk, actor=admin, note="A former name.")
    moved = supplier.accounts.get(iban=OTHER_IBAN)
    for person in (reviewer, admin):
        with pytest.raises(NotPermittedError, match="You entered"):
            bank_accounts.verify(account_id=moved.pk, actor=person, note="Called them.")


def test_a_merge_does_not_let_the_one_who_entered_an_account_approve_for_it(supplier, admin, payer):
    author = make_user("author", "reviewer", "manager")
    other = suppliers.save(values={"name": "A former name"}, actor=author)
    bank_accounts.propose(supplier=other, iban=OTHER_IBAN, actor=author)
    merging.merge(supplier_id=other.pk, into_id=supplier.pk, actor=admin, note="The same firm.")
    bank_accounts.verify(
        account_id=supplier.accounts.get(iban=OTHER_IBAN).pk, actor=payer, note="Called them."
    )
    invoice = screened(make_bill(supplier=replace(SELLER, iban=OTHER_IBAN)))
    assert (invoice.round.bank_account.iban, list(approvers.waiting_for(author))) == (OTHER_IBAN, [])
    with pytest.raises(RefusedError, match="or its bank account"):
        decide(invoice, actor=author)


@pytest.mark.parametrize(("own", "after"), [((CodingSplit("5000"),), "5000"), ((), "6000")])
def test_a_merge_brings_a_usual_coding_only_to_a_supplier_that_has_none(double, supplier, admin, own, after):
    for code in ("5000", "6000"):
        coding.save_code(values={"kind": "account", "code": code, "name": "Goods"}, actor=admin)
    default_coding.save(supplier_id=supplier.pk, splits=own, actor=admin)
    default_coding.save(supplier_id=double.pk, splits=(CodingSplit("6000"),), actor=admin)
    merge(double, supplier)
    assert supplier_coding(supplier.pk) == (CodingSplit(after),)


def test_a_merge_cannot_undo_a_block(double, supplier, payer):
    suppliers.block(supplier_id=double.pk, actor=payer, note="Under investigation.")
    with pytest.raises(RefusedError, match="blocked"):
        merge(double, supplier)


def test_a_merge_cannot_slip_a_supplier_out_of_its_approval_rule(double, supplier, admin):
    policy.save_rule(name="Tools", steps=[None, None], supplier=double, actor=admin)
    with pytest.raises(RefusedError, match="approval rule “Tools”"):
        merge(double, supplier)
