"""Which steps an invoice needs, and who is able to approve them."""

from decimal import Decimal

import pytest

from reviews.rules.approval import ANY_MANAGER, Step
from reviews.rules.authority import Staff, authority
from reviews.rules.policy import Purchase, Rule, limit_passed_together, route

ANA, BEN, CY = (Step(name, user_id=number) for number, name in enumerate(["Ana", "Ben", "Cy"], 1))
BOARD = Step("Board", group_id=1)
RULES = [
    Rule("Huge", (ANA, BOARD), "EUR", Decimal(10_000)),
    Rule("Landlord", (CY,), supplier_id=7),
    Rule("Works", (BEN,), cost_centre="WORKS"),
    Rule("Office", (CY,), cost_centre="OFFICE"),
    Rule("Large", (ANA,), "EUR", Decimal(1000)),
    Rule("Dollars from one supplier", (BEN,), "USD", supplier_id=8),
]


@pytest.mark.parametrize(
    ("total", "currency", "supplier", "centres", "steps"),
    [
        ("999.99", "EUR", 1, (), [ANY_MANAGER]),
        ("1000", "EUR", 1, (), [ANA]),
        ("10000", "EUR", 7, ("WORKS",), [ANA, BOARD]),
        ("5000", "EUR", 7, ("WORKS",), [CY]),
        ("5", "EUR", 1, ("WORKS", ""), [BEN]),
        ("5", "EUR", 1, ("OFFICE", "WORKS"), [BEN, CY]),
        ("5000", "EUR", 1, ("WORKS", ""), [BEN, ANA]),
        ("10000", "EUR", 1, ("OFFICE", "WORKS"), [ANA, BOARD]),
        ("5", "JPY", 1, (), [ANA, BOARD]),
        ("5", "USD", 8, (), [BEN]),
        ("5", "USD", 1, (), [ANA, BOARD]),
    ],
)
def test_the_first_rule_that_fits_gives_the_steps(total, currency, supplier, centres, steps):
    assert list(route(RULES, Purchase(Decimal(total), currency, supplier, centres)).steps) == steps


def test_a_rule_may_ask_for_any_two_managers():
    assert len(route([Rule("Two", (ANY_MANAGER,) * 2)], Purchase(Decimal(1), "EUR")).steps) == 2


def test_a_rule_hides_a_narrower_one_that_comes_after_it():
    assert (RULES[4].hides(RULES[0]), RULES[0].hides(RULES[4]), RULES[1].hides(RULES[4])) == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("total", "others", "limit"),
    [
        (600, [400], 1000),
        (600, [399], None),
        (600, [1500], None),
        (1500, [600], None),
        (6000, [4000], 10_000),
    ],
)
def test_totals_that_pass_a_limit_only_together_are_noticed(total, others, limit):
    assert limit_passed_together(RULES, Purchase(Decimal(total), "EUR"), map(Decimal, others)) == limit


def test_a_limit_that_changes_no_step_is_not_being_dodged():
    assert limit_passed_together(RULES, Purchase(Decimal(600), "EUR", 7), [Decimal(600)]) is None


def test_whoever_a_later_step_cannot_do_without_is_kept_for_it():
    staff = Staff(frozenset({1, 2, 3}), {1: frozenset({1, 2})}, {})
    found = authority([ANY_MANAGER, BOARD, ANA], staff, frozenset())
    assert (set(found.approvers), found.reserved, found.blocked) == ({3}, {1, 2}, None)


def test_a_step_is_blocked_when_its_only_person_is_needed_twice():
    staff = Staff(frozenset({1, 2}), {1: frozenset({1})}, {})
    assert authority([ANA, BOARD], staff, frozenset()).blocked == BOARD
