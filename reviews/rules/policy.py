"""Approval rules: which steps an invoice needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from reviews.rules.approval import ANY_MANAGER, Step

MAX_STEPS = 4  # In one rule.


@dataclass(frozen=True, slots=True)
class Purchase:
    """All that the rules look at."""

    total: Decimal
    currency: str
    supplier_id: int | None = None
    cost_centres: tuple[str, ...] = ()  # One for each split; empty for a split that has none.


@dataclass(frozen=True, slots=True)
class Rule:
    """A condition that is left empty holds for every invoice."""

    name: str
    steps: tuple[Step, ...]
    currency: str = ""
    at_least: Decimal = Decimal(0)  # Of `currency`.
    supplier_id: int | None = None
    cost_centre: str = ""

    def concerns(self, supplier_id: int | None, cost_centre: str) -> bool:
        return self.supplier_id in (None, supplier_id) and self.cost_centre in ("", cost_centre)

    def covers(self, total: Decimal, currency: str) -> bool:
        return self.currency in ("", currency) and total >= self.at_least

    def hides(self, later: "Rule") -> bool:
        """Whether it takes every invoice that the later rule is meant for."""
        is_as_wide = self.concerns(later.supplier_id, later.cost_centre)
        return is_as_wide and self.covers(later.at_least, later.currency)


DEFAULT = Rule("", (ANY_MANAGER,))


@dataclass(frozen=True, slots=True)
class Routing:
    steps: tuple[Step, ...]
    reason: str


def route(rules: Sequence[Rule], purchase: Purchase) -> Routing:
    """Each cost centre takes its own rule, so adding a split can never remove an approver."""
    centres = dict.fromkeys(purchase.cost_centres or [""])
    chosen = dict(_choose(rules, purchase, centre) for centre in centres)
    ruled = [rule for rule in rules if rule in chosen]
    if not ruled:
        return Routing(DEFAULT.steps, "Every invoice needs a manager's approval.")
    steps: list[Step] = []
    for rule in ruled:
        steps += [
            s for index, s in enumerate(rule.steps) if rule.steps[: index + 1].count(s) > steps.count(s)
        ]
    return Routing(tuple(steps), " ".join(chosen[rule] for rule in ruled))


def limit_passed_together(
    rules: Sequence[Rule], purchase: Purchase, others: Iterable[Decimal]
) -> Decimal | None:
    """The highest limit that this and the other totals each stay under, but reach as one invoice."""
    totals, alone = [purchase.total, *others], route(rules, purchase).steps
    limits = {rule.at_least for rule in rules if rule.currency == purchase.currency}
    for limit in sorted(limits, reverse=True):
        if purchase.total < limit <= sum(total for total in totals if total < limit):
            at_limit = route(rules, replace(purchase, total=limit)).steps
            just_under = route(rules, replace(purchase, total=limit.next_minus())).steps
            if at_limit not in (alone, just_under):
                return limit
    return None


def _choose(rules: Sequence[Rule], purchase: Purchase, cost_centre: str) -> tuple[Rule, str]:
    """The first rule that fits, and a sentence that says so. No amount is ever converted."""
    reachable: list[Rule] = []
    for rule in rules:
        if rule.concerns(purchase.supplier_id, cost_centre):
            reachable.append(rule)
            if not rule.currency:
                break
    currencies = {rule.currency for rule in reachable if rule.currency}
    if currencies and purchase.currency not in currencies:
        rule = max(reachable, key=_strictness)
        return rule, f"No rule is in {purchase.currency}, so the strictest applies: “{rule.name}”."
    rule = next((rule for rule in reachable if rule.covers(purchase.total, purchase.currency)), DEFAULT)
    return rule, f"The rule “{rule.name}” applies."


def _strictness(rule: Rule) -> tuple[int, int]:
    return len(rule.steps), sum(step != ANY_MANAGER for step in rule.steps)
