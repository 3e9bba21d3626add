"""Coding an invoice, by hand or by its supplier's default."""

from decimal import Decimal

import pytest

from reviews.audit.models import AuditHead
from reviews.coding.rules import CodingSplit, Posting
from reviews.coding.selectors import invoice_coding, supplier_coding
from reviews.coding.services import coding
from reviews.core.errors import NotPermittedError, RefusedError
from tests.support.bills import make_bill
from tests.support.invoices import codes, correct, decide, fresh, invoice_in, screened, submit
from tests.support.policies import add_codes, code, set_usual

PAPER, RENT = CodingSplit("5000", "OFFICE", "S20"), CodingSplit("6000", amount=Decimal("20.01"))


@pytest.fixture(autouse=True)
def chart(db):
    return add_codes()


def test_an_invoice_that_skips_review_gets_the_usual_coding_and_keeps_it():
    set_usual(PAPER)
    invoice = invoice_in("awaiting_approval")
    set_usual(CodingSplit("6000"))

    posting = Posting(Decimal("120.00"), "5000", "Paper", "OFFICE", "Office", "S20", "Standard")
    assert fresh(invoice).round.snapshot.coding == (posting,)
    assert invoice.events.get(action="apply_usual_coding").changes["coding"][1].startswith("5000 Paper")
    assert invoice_coding(decide(invoice, "send_back", note="Look again.")) == (PAPER,)


def test_a_change_of_coding_is_an_edit_with_its_old_and_new_values():
    invoice = code(code(invoice_in("needs_review"), CodingSplit("5000")), CodingSplit("5000"), RENT)

    assert invoice.events.last().changes == {
        "coding": ["5000 Paper", "5000 Paper: the rest; 6000 Rent: 20.01"]
    }
    assert [str(posting.amount) for posting in submit(invoice).round.snapshot.coding] == ["99.99", "20.01"]


def test_splits_that_no_longer_make_up_the_total_stop_the_submission():
    invoice = code(invoice_in("needs_review"), CodingSplit("5000", amount=Decimal("99.99")), RENT)
    assert codes(invoice) == []
    invoice = correct(invoice, total=Decimal("120.01"), waive="Near enough.")
    with pytest.raises(RefusedError, match="01 EUR short"):
        submit(invoice)


def test_required_coding_sends_an_uncoded_invoice_to_review_until_its_supplier_has_a_usual_one(admin):
    assert screened().state == "awaiting_approval"
    coding.set_required(is_required=True, actor=admin)
    invoice = screened()
    assert (invoice.state, codes(invoice)) == ("needs_review", ["missing_coding"])
    assert codes(code(screened(), CodingSplit(cost_centre="WORKS"))) == ["missing_coding"]

    set_usual(PAPER)
    assert (codes(invoice), screened().state) == ([], "awaiting_approval")


def test_a_usual_coding_with_a_code_out_of_use_is_not_applied_unseen(chart, admin):
    set_usual(PAPER)
    coding.save_code(values={"is_active": False}, code_id=chart["5000"].pk, actor=admin)
    assert codes(screened(make_bill())) == ["wrong_coding"]


def test_a_reviewer_can_clear_the_usual_coding_or_replace_it(supplier):
    set_usual(PAPER)
    assert submit(code(invoice_in("needs_review"))).round.snapshot.coding == ()
    code(invoice_in("needs_review"), CodingSplit("6000", amount=Decimal(30)), PAPER, make_usual=True)
    assert supplier_coding(supplier.pk) == (CodingSplit("6000", percent=Decimal(25)), PAPER)


@pytest.mark.parametrize(
    "splits", [(RENT, PAPER), (CodingSplit("5000", percent=Decimal(60)),), (CodingSplit("9999"),)]
)
def test_a_usual_coding_must_fit_any_invoice(splits):
    with pytest.raises(RefusedError):
        set_usual(*splits)


def test_a_code_is_on_file_once_and_never_changes(chart, admin, reviewer):
    paper, head = chart["5000"].pk, AuditHead.load().number
    coding.save_code(values={"kind": "account", "code": "5000", "name": "Paper"}, code_id=paper, actor=admin)
    assert AuditHead.load().number == head
    for values, code_id in [
        ({"kind": "cost_centre", "code": "works"}, None),
        ({"kind": "project", "code": "X"}, None),
        ({"kind": "account", "code": "1" * 41}, None),
        ({"code": "5001"}, paper),
    ]:
        with pytest.raises(RefusedError):
            coding.save_code(values=values, code_id=code_id, actor=admin)
    with pytest.raises(NotPermittedError):
        coding.save_code(values={"name": "Mine"}, code_id=paper, actor=reviewer)
