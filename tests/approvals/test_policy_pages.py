"""The pages for coding, approval rules and delegation."""

from decimal import Decimal

import pytest

from reviews.accounts.services import users
from reviews.approvals.models import ApprovalGroup, ApprovalRule
from reviews.coding.models import LedgerCode
from reviews.coding.rules import CodingSplit
from reviews.coding.selectors import invoice_coding
from tests.support.invoices import actions, correct, decide, fresh, invoice_in
from tests.support.pages import form_values, signed_in, text, url
from tests.support.people import make_user
from tests.support.policies import add_codes, add_group, add_rule, code, delegate, set_usual
from tests.ui.test_query_counts import count_queries

REVIEW, DIALOG = "//form[@id='review']", "//form[@id='asking']"
TWO_SPLITS = {"coding-TOTAL_FORMS": 2, "coding-0-account": "5000", "coding-1-account": "6000"}


@pytest.fixture
def client(reviewer):
    add_codes()
    return signed_in(reviewer)


def opened(client, invoice):
    return form_values(client.get(url("review", invoice)), REVIEW)


def test_the_usual_coding_costs_the_reviewer_no_key_and_is_shown_to_the_manager(client, manager):
    set_usual(CodingSplit("5000", "WORKS", percent=Decimal("12.5")), CodingSplit("6000"))
    invoice = invoice_in("needs_review")
    client.post(url("review", invoice), opened(client, invoice) | {"confirmed": "total"})

    assert invoice.events.get(action="correct").changes == {}
    for page in ("approve", "invoice"):
        shown = text(signed_in(manager).get(url(page, invoice)))
        assert "5000 Paper WORKS Workshop 15.00 EUR 6000 Rent 105.00 EUR" in shown


@pytest.mark.parametrize(
    ("shares", "said"),
    [
        (("20,50", ""), "20.50 EUR + 99.50 EUR make up the total"),
        (("25 %", "90"), "30.00 EUR + 90.00 EUR make up the total"),
        (("20", "99.99"), "0.01 EUR short of the total"),
        (("", ""), "One may stay empty"),
        (("half%", ""), "Enter a percentage"),
    ],
)
def test_splits_are_checked_as_they_are_typed(client, shares, said):
    invoice = invoice_in("needs_review")
    typed = TWO_SPLITS | {f"coding-{row}-share": share for row, share in enumerate(shares)}
    assert said in text(client.post(url("review_check", invoice), opened(client, invoice) | typed))


def test_my_coding_survives_someone_elses_edit(client):
    invoice = invoice_in("needs_review")
    mine = opened(client, invoice) | TWO_SPLITS | {"coding-0-share": "20", "action": "save"}
    correct(invoice, po_number="PO-2")
    merged = form_values(client.post(url("review", invoice), mine), REVIEW)
    client.post(url("review", invoice), merged | {"action": "save"})

    assert fresh(invoice).po_number == "PO-2"
    assert invoice_coding(invoice) == (CodingSplit("5000", amount=Decimal(20)), CodingSplit("6000"))


def test_someone_elses_coding_survives_my_edit(client):
    invoice, theirs = (
        invoice_in("needs_review"),
        (CodingSplit("5000", amount=Decimal(20)), CodingSplit("6000")),
    )
    mine = opened(client, invoice) | {"po_number": "PO-2", "action": "save"}
    code(invoice, *theirs)
    conflict = client.post(url("review", invoice), mine)
    client.post(url("review", invoice), form_values(conflict, REVIEW) | {"action": "save"})

    assert "They changed: coding." in text(conflict)
    assert (fresh(invoice).po_number, invoice_coding(invoice)) == ("PO-2", theirs)


def test_the_usual_coding_is_set_from_the_suppliers_page(client, supplier):
    address = url("usual_coding", supplier)
    values = form_values(client.get(address), "//main//form") | TWO_SPLITS
    assert "give percentages" in text(client.post(address, values | {"coding-0-share": "60"}))
    assert "5000 Paper: 60%" in text(client.post(address, values | {"coding-0-share": "60%"}, follow=True))


def test_an_admin_keeps_codes_whose_names_stay_text(admin):
    client = signed_in(admin)
    assert "Add an account first" in text(client.post(url("require_coding"), {"is_required": "on"}))
    client.post(url("add_ledger_code"), {"kind": "account", "code": "1", "name": "x", "is_active": "on"})
    page = client.post(url("ledger_code", LedgerCode.objects.get()), {"name": "<b>x</b>"}, follow=True)
    assert "1 <b>x</b> Not in use" in text(page)


def test_an_admin_makes_a_rule_and_tries_it(admin, manager):
    client, ana = signed_in(admin), make_user("ana", "manager")
    client.post(url("add_group"), {"name": "Board", "members": [ana.pk]})
    rule = {"name": "Large", "at_least": "1.000,00", "step_1": "any"}
    rule["step_3"] = f"approvalgroup:{ApprovalGroup.objects.get().pk}"
    assert "An amount needs its currency" in text(client.post(url("add_rule"), rule))
    client.post(url("add_rule"), rule | {"currency": "eur"})
    address = url("rule", ApprovalRule.objects.get())
    client.post(address, form_values(client.get(address), DIALOG))

    def tried(total, currency):
        return text(client.get(url("approval_rules"), {"total": total, "currency": currency}))

    assert "Version 2." in tried("", "")
    assert "“Large” applies. 1 Any manager manager 2 Board ana" in tried("1000", "EUR")
    assert "Every invoice needs a manager's approval" in tried("999.99", "EUR")
    assert "No rule is in USD, so the strictest applies" in tried("1", "USD")


def test_the_pages_show_who_has_decided_and_who_stands_in(manager):
    ana, ben = make_user("ana", "manager"), make_user("ben", "manager")
    add_rule(manager, ana)
    delegate(ana, ben)
    invoice, client = decide(invoice_in("awaiting_approval"), note="Goods are in."), signed_in(ben)

    page = client.get(url("approve", invoice))
    for shown in (
        "Approved by manager",
        "Goods are in.",
        "ana or ben (for ana)",
        "You are standing in for ana",
    ):
        assert shown in text(page)
    client.post(url("approve", invoice), form_values(page, "//main//form") | {"verdict": "approve"})
    assert "Approved by ben for ana" in text(client.get(url("invoice", invoice)))


def test_a_blocked_invoice_is_on_the_admins_home_page_with_a_way_out(admin, manager):
    invoice, client = invoice_in("awaiting_approval"), signed_in(admin)
    users.save_user(values={"is_active": False}, user_id=manager.pk, actor=admin)
    assert "No approver available" in text(client.get(url("home")))
    assert str(invoice) in text(client.get(url("approval_rules")))
    client.post(url("send_back_blocked", invoice))
    assert actions(invoice)[-2:] == ["approval_blocked", "send_back"]


def test_query_counts_do_not_grow_with_rules_groups_and_delegations(admin, supplier):
    client, centre, counts = signed_in(admin), add_codes()["WORKS"], []
    for number in range(3):
        one, other = (make_user(f"{name}{number}", "manager") for name in "ab")
        add_rule(one, add_group(f"Group {number}", other), supplier=supplier, cost_centre=centre)
        delegate(one, other)
        counts.append([count_queries(client, url(name)) for name in ("approval_rules", "delegations")])
    assert counts[0] == counts[-1]
