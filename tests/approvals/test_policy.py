"""Which steps an invoice needs, and who is able to approve them."""

from decimal import Decimal
from random import Random

import pytest

from reviews.approvals.rules.authority import ManagerRoster, resolve_authority
from reviews.approvals.rules.policy import Purchase, RoutingRule, limit_passed_together, route, satisfies
from reviews.approvals.rules.snapshot import ANY_MANAGER, Step

ANA, BEN, CY = (Step(name, user_id=number) for number, name in enumerate(["Ana", "Ben", "Cy"], 1))
BOARD = Step("Board", group_id=1)
RULES = [
    RoutingRule("Huge", (ANA, BOARD), "EUR", Decimal(10_000)),
    RoutingRule("Landlord", (CY,), supplier_id=7),
    RoutingRule("Works", (BEN,), cost_centre="WORKS"),
    RoutingRule("Office", (CY,), cost_centre="OFFICE"),
    RoutingRule("Large", (ANA,), "EUR", Decimal(1000)),
    RoutingRule("Dollars from one supplier", (BEN,), "USD", supplier_id=8),
]


@pytest.mark.parametrize(
    ("total", "currency", "supplier", "centres", "steps"),
    [
        ("999.99", "EUR", 1, (), [ANY_MANAGER]),
        ("1000", "EUR", 1, (), [ANA]),
        ("10000", "EUR", 7, ("WORKS",), [ANA, BOARD]),
        ("5000", "EUR", 7, ("WORKS",), [CY, ANA]),
        ("5", "EUR", 1, ("WORKS", ""), [BEN]),
        ("5", "EUR", 1, ("OFFICE", "WORKS"), [BEN, CY]),
        ("5000", "EUR", 1, ("WORKS", ""), [BEN, ANA]),
        ("10000", "EUR", 1, ("OFFICE", "WORKS"), [ANA, BOARD]),
        ("5", "JPY", 1, (), [ANA, BOARD]),
        ("5", "USD", 8, (), [ANA, BOARD, BEN]),
        ("5", "USD", 1, (), [ANA, BOARD]),
    ],
)
def test_the_first_rule_that_fits_and_the_amount_rules_give_the_steps(
    total, currency, supplier, centres, steps
):
    assert list(route(RULES, Purchase(Decimal(total), currency, supplier, centres)).steps) == steps


def test_a_rule_may_ask_for_any_two_managers():
    assert len(route([RoutingRule("Two", (ANY_MANAGER,) * 2)], Purchase(Decimal(1), "EUR")).steps) == 2


def test_a_rule_hides_a_narrower_one_that_comes_after_it_but_never_an_amount_rule():
    everything = RoutingRule("All", (ANA,))
    assert [everything.hides(rule) for rule in RULES] == [False, True, True, True, False, True]


TWO = RoutingRule("Two", (ANY_MANAGER, ANY_MANAGER), "EUR", Decimal(5000))


@pytest.mark.parametrize(
    ("other", "currency", "steps"),
    [
        (RoutingRule("Works", (BEN,), cost_centre="WORKS"), "EUR", [BEN, ANY_MANAGER]),
        (RoutingRule("Works", (BEN,), cost_centre="WORKS"), "USD", [BEN, ANY_MANAGER]),
        (RoutingRule("Landlord", (CY,), "EUR", Decimal(9000), supplier_id=7), "EUR", [CY, ANY_MANAGER]),
        (RoutingRule("Landlord", (CY,), "USD", Decimal(9), supplier_id=7), "USD", [CY, ANY_MANAGER]),
        (RoutingRule("Dollars", (CY,), "USD"), "USD", [CY, ANY_MANAGER]),
        (RoutingRule("Lower", (ANA,), "EUR", Decimal(1000)), "EUR", [ANA, ANY_MANAGER]),
        (RoutingRule("Higher but laxer", (ANA,), "EUR", Decimal(9000)), "EUR", [ANA, ANY_MANAGER]),
        (RoutingRule("Higher", (ANA, BOARD), "EUR", Decimal(9000)), "EUR", [ANA, BOARD]),
        (RoutingRule("The dollar limit", (ANA, BOARD), "USD", Decimal(50_000)), "USD", [ANY_MANAGER]),
    ],
)
def test_a_rule_that_stands_above_an_amount_rule_does_not_bypass_it(other, currency, steps):
    assert list(route([other, TWO], Purchase(Decimal(19_040), currency, 7, ("WORKS",))).steps) == steps


def test_in_any_order_of_rules_each_reached_amount_rule_or_a_higher_tier_of_it_is_satisfied():
    rng = Random(1)
    for _ in range(2000):
        rules = [
            RoutingRule(
                str(number),
                tuple(rng.sample([ANA, BEN, BOARD, ANY_MANAGER, ANY_MANAGER], rng.randint(1, 3))),
                *rng.choice([("", Decimal(0)), (rng.choice(["EUR", "USD"]), Decimal(rng.randrange(4)))]),
                rng.choice([None, None, 7]),
                rng.choice(["", "", "WORKS"]),
            )
            for number in range(5)
        ]
        total, centres = Decimal(rng.randrange(4)), rng.choice([("",), ("WORKS",), ("OFFICE", "WORKS")])
        steps = route(rules, Purchase(total, "EUR", 7, centres)).steps
        reached = [
            r for r in rules if r.at_least and r.covers(total, "EUR") and r.cost_centre in ("", *centres)
        ]
        for rule in reached:
            assert len(steps) >= len(rule.steps)
            assert any(satisfies(steps, r) for r in reached if r is rule or r.replaces(rule))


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
    rules = [RoutingRule("Landlord", (ANA,), supplier_id=7), RULES[4]]
    assert limit_passed_together(rules, Purchase(Decimal(600), "EUR", 7), [Decimal(600)]) is None


def test_whoever_a_later_step_cannot_do_without_is_kept_for_it():
    staff = ManagerRoster(frozenset({1, 2, 3}), {1: frozenset({1, 2})}, {})
    found = resolve_authority([ANY_MANAGER, BOARD, ANA], staff, frozenset())
    assert (set(found.approvers), found.reserved, found.blocked) == ({3}, {1, 2}, None)


def test_a_step_is_blocked_when_its_only_person_is_needed_twice():
    staff = ManagerRoster(frozenset({1, 2}), {1: frozenset({1})}, {})
    assert resolve_authority([ANA, BOARD], staff, frozenset()).blocked == BOARD
