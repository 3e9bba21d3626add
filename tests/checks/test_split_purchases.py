"""Invoices that each stay under an approval limit, and reach it together."""

from dataclasses import asdict
from datetime import timedelta
from unittest import mock

import pytest

from reviews.approvals.services import rounds
from reviews.invoices.fields import InvoiceFields
from reviews.processing.models import Stage
from reviews.processing.services import failures
from tests.support.bills import make_bill, reading_of
from tests.support.invoices import (
    codes,
    correct,
    fresh,
    invoice_in,
    process,
    reader_gives,
    receive,
    run,
    screened,
    submit,
)
from tests.support.policies import add_rule

SPLIT = ["split_under_limit"]


@pytest.fixture(autouse=True)
def _limit(supplier, manager):
    add_rule(manager, at_least=200)


@pytest.fixture
def bill():
    """For 120, like each of its `part`s."""
    return make_bill(number="A-100")


def part(bill, number="X-57", days=-1):
    return make_bill(number=number, issued=bill.issued + timedelta(days=days))


def assert_held_until_waived(invoice):
    invoice = correct(invoice)  # The checks run again.
    assert codes(invoice) == SPLIT
    message = invoice.findings.get().message
    assert submit(correct(invoice, waive="Two sites.")).round.snapshot.waivers == (message,)


def test_the_second_part_goes_to_review_but_a_weekly_bill_does_not(bill):
    screened(bill)
    weekly, second = screened(part(bill, "W-900", days=7)), screened(part(bill))

    assert (codes(weekly), codes(second)) == ([], SPLIT)
    assert "A-100 from the same week come to 240.00 EUR" in second.findings.get().message
    assert_held_until_waived(second)


def test_the_first_part_is_not_held_when_the_second_is(bill):
    first, second = screened(bill, unsure=["total"]), screened(part(bill))
    assert (codes(correct(first, confirm=["total"])), codes(second)) == ([], SPLIT)


def test_a_part_that_was_overtaken_is_held_and_a_third_leaves_its_waiver_standing(bill):
    first, second = invoice_in("received"), screened(part(bill))
    with reader_gives(reading_of(bill)):
        first = process(first)
    assert (codes(first), codes(second)) == (SPLIT, [])
    assert codes(correct(first)) == SPLIT  # It still stands when the checks run again.

    first = correct(first, waive="Two jobs.")
    assert codes(screened(part(bill, "Q-9", days=-2))) == SPLIT
    first = submit(first)
    assert (first.state, len(first.round.snapshot.waivers)) == ("awaiting_approval", 1)


def test_a_part_that_is_keyed_by_hand_later_is_held(bill, admin):
    with reader_gives(ValueError()):
        first = run(receive(), Stage.READ)
    assert codes(screened(part(bill))) == []

    failures.reopen(invoice_id=first.pk, actor=admin, note="To be keyed.")
    details = asdict(InvoiceFields.from_reading(reading_of(bill))) | {"lines": ()}
    assert_held_until_waived(correct(fresh(first), **details))


def test_a_part_whose_screening_is_retried_later_is_held(bill, admin):
    with (
        reader_gives(reading_of(bill)),
        mock.patch.object(rounds, "notify_approvers", side_effect=ValueError),
    ):
        first = process(receive())
    assert (first.state, codes(screened(part(bill)))) == ("failed", [])

    failures.retry(invoice_id=first.pk, actor=admin)
    assert_held_until_waived(process(first))


def test_a_part_whose_date_is_corrected_later_is_held(bill):
    first = screened(part(bill, "A-100", days=-40), unsure=["invoice_date"])
    assert codes(screened(part(bill))) == []

    due = bill.issued + timedelta(days=30)
    assert_held_until_waived(correct(first, invoice_date=bill.issued, due_date=due))
