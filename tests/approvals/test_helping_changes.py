"""A change that helps an invoice pass is shown to the manager, and its author cannot approve the invoice."""

import json
from decimal import Decimal
from unittest import mock

import pytest

from reviews.approvals.models import ApprovalRule, Decision
from reviews.approvals.rules.policy import Routing
from reviews.approvals.rules.snapshot import ANY_MANAGER
from reviews.approvals.selectors import approver_warnings, approvers, old_rounds, routing
from reviews.approvals.selectors.approver_warnings import ApproverBriefing
from reviews.approvals.services import approvals, policy, rounds
from reviews.audit.services import verification
from reviews.coding.rules import CodingSplit
from reviews.companies.services import save_company, save_controls
from reviews.core import audit
from reviews.core.canonical import canonical_text
from reviews.core.errors import NotPermittedError, StaleError
from reviews.core.lock import write_lock
from reviews.imports.formats.cells import TableNotation
from reviews.imports.services import imports
from reviews.payments.services import payability
from reviews.processing.services import deadlines
from reviews.purchasing.models import PurchaseOrder
from reviews.purchasing.services import orders
from reviews.suppliers.services import default_coding, suppliers
from tests.support.invoices import correct, decide, fresh, invoice_in, process, screened, submit, the_supplier
from tests.support.pages import signed_in, text, url
from tests.support.people import make_user, set_policy, the
from tests.support.policies import add_codes, add_rule, code, set_usual
from tests.support.tables import import_table, upload


@pytest.fixture
def sam(manager):
    return make_user("sam", "admin", "manager")


def add_order(actor, amount=50, number="PO-7731", **values):
    values |= {"supplier": the_supplier(), "currency": "EUR", "amount": Decimal(amount)}
    return orders.save(number=number, actor=actor, **values)


def change_order(actor, **values):
    orders.change(order_id=PurchaseOrder.objects.get().pk, values=values, actor=actor)


def change_supplier(actor, **values):
    suppliers.save(values=values, supplier_id=the_supplier().pk, actor=actor)


def block_and_unblock(actor):
    suppliers.block(supplier_id=the_supplier().pk, actor=the("payer"), note="Suspect.")
    suppliers.unblock(supplier_id=the_supplier().pk, actor=actor, note="Fine.")


def set_coding(actor):
    default_coding.save(supplier_id=the_supplier().pk, splits=(CodingSplit("6000"),), actor=actor)


def passed(invoice):
    return submit(correct(fresh(invoice), confirm=["total"], waive="Agreed."))


def nothing(actor):
    pass


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        (nothing, lambda a: add_order(a, 100), "added order PO-7731, for 100.00 EUR"),
        (add_order, lambda a: change_order(a, amount=Decimal(1000)), "from 50.00 EUR to 1,000.00 EUR"),
        (
            lambda a: add_order(a, 100, is_closed=True),
            lambda a: change_order(a, is_closed=False),
            "closed from",
        ),
        (lambda a: add_order(a, 100, "PO-1"), lambda a: change_order(a, number="7731"), "from PO-1 to 7731"),
        (nothing, lambda a: change_supplier(a, po_required=False), "needs an order from yes to no"),
        (nothing, lambda a: change_supplier(a, aliases=["NWP"]), "other names from nothing to NWP"),
        (nothing, lambda a: change_supplier(a, tax_id=""), "tax id from GB980780684 to nothing"),
        (lambda a: change_supplier(a, currency="USD"), lambda a: change_supplier(a, currency=""), "from USD"),
        (
            lambda a: change_supplier(a, payment_method="direct_debit"),
            lambda a: change_supplier(a, payment_method="transfer"),
            "paid by from direct debit to transfer",
        ),
        (nothing, block_and_unblock, "lifted the block"),
        (lambda a: (add_codes(), set_usual(CodingSplit("5000"))), set_coding, "from 5000 Paper to 6000 Rent"),
        (
            add_order,
            lambda a: save_controls(values={"tolerance_percent": Decimal(100)}, actor=a),
            "to 100",
        ),
        (nothing, lambda a: save_controls(values={"unusual_multiple": 0}, actor=a), "from 3 to 0"),
        (nothing, lambda a: save_company(values={"key_confidence": 10}, actor=a), "key fields"),
        (lambda a: add_rule(None, None, at_least=9), lambda a: remove_rules(a), "removed the approval rule"),
    ],
)
def test_the_change_is_shown_and_bars_its_author(sam, manager, before, after, shown):
    before(the("admin"))
    invoice = invoice_in("needs_review")
    after(sam)
    invoice = passed(invoice)
    (warning,) = [
        each
        for each in approver_warnings.current_warnings(invoice)
        if "After the invoice arrived, sam" in each
    ]
    assert shown in warning
    assert warning in text(signed_in(manager).get(url("approve", invoice)))
    assert (list(approvers.waiting_for(sam)), list(approvers.waiting_for(manager))) == ([], [invoice])
    with pytest.raises(NotPermittedError, match="helped it pass"):
        decide(invoice, actor=sam, note="Fine.")
    assert decide(invoice, note="Fine.").state == "payment_ready"


def remove_rules(actor):
    policy.remove_rule(rule_id=ApprovalRule.objects.get().pk, actor=actor)


def test_changes_that_came_before_or_cannot_have_helped_bar_nobody(sam, time_machine):
    time_machine.move_to("2026-03-16 09:00 +0000", tick=False)
    add_codes()
    add_order(sam, 500)
    invoice = code(invoice_in("needs_review"), CodingSplit("5000"))
    change_order(sam, amount=Decimal(400))
    add_order(sam, number="PO-2")
    change_supplier(sam, terms_days=10, ledger_name="NORTHWIND", email="a@b.example")
    set_coding(sam)
    save_controls(values={"tolerance_amount": 1, "unusual_multiple": 2}, actor=sam)
    save_company(values={"remind_days": 2}, actor=sam)
    invoice = passed(invoice)
    assert approver_warnings.current_warnings(invoice) == []
    assert decide(invoice, actor=sam).state == "payment_ready"


def test_a_change_before_screening_counts_too_and_a_small_team_marks_the_approval(sam):
    invoice = invoice_in("extracted")
    add_order(sam, 100)
    invoice = process(invoice)
    assert (invoice.state, list(approvers.waiting_for(sam))) == ("awaiting_approval", [])
    set_policy(small_team=True)
    decide(invoice, actor=sam)
    assert Decision.objects.get().own_work


def test_an_imported_order_counts_as_a_change(sam):
    add_order(the("admin"))
    invoice = invoice_in("needs_review")
    batch = upload(
        "purchase_orders", "number,supplier,currency,amount\nPO-7731,Northwind Paper Ltd,EUR,100\n"
    )
    imports.run(batch=batch, notation=TableNotation(), actor=sam)
    assert (
        "sam changed order PO-7731: amount from 50.00"
        in approver_warnings.current_warnings(passed(invoice))[0]
    )
    assert not approvers.waiting_for(sam)


@pytest.mark.parametrize(
    ("unsure", "changes", "steps"),
    [
        ("due_date", {"total": Decimal(99)}, 2),
        ("due_date", {"currency": "USD"}, 2),
        ("total", {"total": Decimal(99)}, 1),
    ],
)
def test_changing_a_total_that_was_read_surely_removes_no_approver(manager, unsure, changes, steps):
    add_rule(None, None, at_least=100)
    add_rule(None, None, at_least=9000, currency="USD")
    invoice = correct(screened(unsure=[unsure]), confirm=[unsure], **changes)
    invoice = passed(invoice)
    assert len(invoice.round.steps) == steps
    assert "reviewer changed the" in " ".join(approver_warnings.current_warnings(invoice))


def test_the_rules_page_and_its_trial_say_that_an_amount_rule_applies_too(sam, admin):
    add_rule(sam, name="Workshop", cost_centre=(centre := add_codes()["WORKS"]))
    add_rule(None, None, at_least=5000)
    query = {"total": "19040", "currency": "EUR", "cost_centre": centre.pk}
    page = text(signed_in(admin).get(url("approval_rules"), query))
    assert "Always applies, on top of any other rule." in page
    assert "The rule “Workshop” applies. The amount rule “Large” applies too." in page


def test_leaving_out_the_cost_centre_does_not_get_round_its_limit_unseen(manager):
    add_rule(None, None, at_least=100, cost_centre=add_codes()["WORKS"])
    assert approver_warnings.current_warnings(invoice_in("awaiting_approval")) == [
        "A cost centre is missing. In WORKS, the rule “Large” would apply."
    ]
    assert (
        approver_warnings.current_warnings(
            passed(code(invoice_in("needs_review"), CodingSplit("5000", "OFFICE")))
        )
        == []
    )


@pytest.mark.parametrize("by_import", [False, True])
def test_lowering_an_order_recalls_the_unpaid_invoices_that_it_no_longer_covers(admin, by_import):
    add_order(admin, 400)
    invoices = [
        invoice_in(state) for state in ("paid", "payment_ready", "payment_ready", "awaiting_approval")
    ]
    change_order(admin, is_closed=True)
    assert not any(fresh(each).state == "needs_review" for each in invoices)
    if by_import:
        import_table("purchase_orders", "number,supplier,currency,amount\n7731,Northwind Paper Ltd,EUR,200\n")
    else:
        change_order(admin, amount=Decimal(200))
    assert [fresh(each).state for each in invoices] == [
        "paid",
        "payment_ready",
        "needs_review",
        "needs_review",
    ]


def in_an_old_round(invoice):
    """As 0.1.0 opened it: one step, nobody barred, and no payment method in the snapshot."""

    def old_text(snapshot):
        values = json.loads(canonical_text(snapshot))
        return canonical_text(
            {k: v for k, v in values.items() if k not in ("payment_method", "payee", "tax")}
        )

    with (
        mock.patch.object(rounds, "canonical_text", old_text),
        mock.patch.object(routing, "route_invoice", return_value=Routing((ANY_MANAGER,), "")),
        mock.patch.object(
            approver_warnings, "build_briefing", return_value=ApproverBriefing((), (), frozenset())
        ),
    ):
        return passed(invoice)


def test_a_round_that_was_open_at_the_upgrade_with_too_few_steps_starts_again(sam):
    add_rule(None, None, at_least=100)
    decided, waiting = (in_an_old_round(invoice_in("needs_review")) for _ in range(2))
    with pytest.raises(StaleError):
        decide(decided)
    deadlines.enforce()
    for invoice in (decided, waiting):
        assert "lacks the steps of the amount rule “Large”" in invoice.events.get(action="send_back").note
        assert len(passed(invoice).round.steps) == 2
    assert not list(verification.find_problems())


def test_a_round_that_was_open_at_the_upgrade_bars_who_raised_its_order(sam, manager):
    add_order(the("admin"))
    invoice = invoice_in("needs_review")
    change_order(sam, amount=Decimal(100))
    invoice = in_an_old_round(invoice)
    add_rule(None, None, at_least=100)  # Newer than the round.
    assert "sam changed order" in approver_warnings.current_warnings(invoice)[0]
    deadlines.enforce()
    assert (list(approvers.waiting_for(sam)), list(old_rounds.unchecked_invoices())) == ([], [])
    assert decide(invoice).state == "payment_ready"


def test_an_old_approval_with_too_few_steps_or_a_lapsed_hold_is_an_obstacle(manager):
    def approved():
        with mock.patch.object(approvals, "check_old_rounds"):
            return decide(in_an_old_round(invoice_in("needs_review")))

    fine, lapsed = approved(), approved()
    with write_lock():
        audit.record("hold", actor=manager, invoice=lapsed)
        audit.record("release_hold", actor=None, invoice=lapsed)
    add_rule(None, None, at_least=100)
    short = approved()
    assert payability.find_approval_problems([fine, lapsed, short]) == {
        lapsed.pk: "A hold on the invoice expired, and nobody released it.",
        short.pk: "The approval lacks the steps of the amount rule “Large”.",
    }
