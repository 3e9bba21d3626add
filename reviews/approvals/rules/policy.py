"""Route an invoice: work out its approval steps from the approval rules."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from reviews.approvals.rules.snapshot import ANY_MANAGER, Step

MAX_STEPS = 4  # In one rule.


@dataclass(frozen=True, slots=True)
class Purchase:
    """The facts of an invoice that approval rules match on."""

    total: Decimal
    currency: str
    supplier_id: int | None = None
    cost_centres: tuple[str, ...] = ()  # One for each split; empty for a split that has none.


@dataclass(frozen=True, slots=True)
class RoutingRule:
    """An empty condition matches every invoice."""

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

    def hides(self, later: "RoutingRule") -> bool:
        """Whether this rule takes all of the later rule's invoices. Amount rules are never hidden."""
        is_as_wide = self.concerns(later.supplier_id, later.cost_centre)
        return is_as_wide and not later.at_least and self.covers(later.at_least, later.currency)

    def replaces(self, later: "RoutingRule") -> bool:
        """Whether this is a higher tier of the later amount rule: the same scope, and no less strict."""
        is_alike = (self.currency, *_scope(self)) == (later.currency, *_scope(later))
        return is_alike and self.at_least > later.at_least and _strictness(self) > _strictness(later)


DEFAULT_RULE = RoutingRule("", (ANY_MANAGER,))


@dataclass(frozen=True, slots=True)
class Routing:
    steps: tuple[Step, ...]
    reason: str


def route(rules: Sequence[RoutingRule], purchase: Purchase, as_read: Purchase | None = None) -> Routing:
    """The steps of the first rule that fits each cost centre, and of every amount rule that applies.

    `as_read` has the document's total and currency, where a reviewer has changed them.
    """
    centres = dict.fromkeys(purchase.cost_centres or [""])
    chosen = dict(_first_matching_rule(rules, purchase, centre) for centre in centres)
    chosen.pop(DEFAULT_RULE, None)
    for rule in amount_rules(rules, purchase):
        why = "" if rule.currency == purchase.currency else f", since no such rule is in {purchase.currency}"
        chosen.setdefault(rule, f"The amount rule “{rule.name}” applies{' too' * bool(chosen)}{why}.")
    for rule in amount_rules(rules, as_read) if as_read else ():
        chosen.setdefault(rule, f"The amount rule “{rule.name}” applies to the total on the document.")
    applied = [rule for rule in dict.fromkeys(rules) if rule in chosen]
    if not applied:
        return Routing(DEFAULT_RULE.steps, "Every invoice needs a manager's approval.")
    return Routing(_merge_steps(applied), " ".join(chosen[rule] for rule in applied))


def amount_rules(rules: Sequence[RoutingRule], purchase: Purchase) -> list[RoutingRule]:
    """The amount rules that apply, in any position. In other currencies, each scope's strictest."""
    centres = purchase.cost_centres or [""]
    limits = [r for r in rules if r.at_least and any(r.concerns(purchase.supplier_id, c) for c in centres)]
    own = [rule for rule in limits if rule.currency == purchase.currency]
    reached = [rule for rule in own if purchase.total >= rule.at_least]
    needed = [
        rule for index, rule in enumerate(reached) if not any(r.replaces(rule) for r in reached[:index])
    ]
    unmatched = [rule for rule in limits if not any(r.concerns(*_scope(rule)) for r in own)]
    return needed + list({_scope(rule): rule for rule in sorted(unmatched, key=_strictness)}.values())


def satisfies(steps: Sequence[Step], rule: RoutingRule) -> bool:
    return len(steps) >= len(rule.steps) and _named_steps(steps) >= _named_steps(rule.steps)


def limit_passed_together(
    rules: Sequence[RoutingRule], purchase: Purchase, others: Iterable[Decimal]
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


def _first_matching_rule(
    rules: Sequence[RoutingRule], purchase: Purchase, cost_centre: str
) -> tuple[RoutingRule, str]:
    """Returns the rule and the reason to show. Amounts are never converted between currencies."""
    reachable: list[RoutingRule] = []
    for rule in rules:
        if rule.concerns(purchase.supplier_id, cost_centre):
            reachable.append(rule)
            if not rule.currency:
                break
    currencies = {rule.currency for rule in reachable if rule.currency}
    if currencies and purchase.currency not in currencies:
        rule = max(reachable, key=_strictness)
        return rule, f"No rule is in {purchase.currency}, so the strictest applies: “{rule.name}”."
    rule = next((rule for rule in reachable if rule.covers(purchase.total, purchase.currency)), DEFAULT_RULE)
    return rule, f"The rule “{rule.name}” applies."


def _merge_steps(rules: Sequence[RoutingRule]) -> tuple[Step, ...]:
    """The fewest steps that satisfy all the rules. A named approver also counts as "any manager"."""
    steps: list[Step] = []
    for rule in rules:
        steps += [
            s for index, s in enumerate(rule.steps) if rule.steps[: index + 1].count(s) > steps.count(s)
        ]
    while ANY_MANAGER in steps and len(steps) > max(len(rule.steps) for rule in rules):
        steps.remove(ANY_MANAGER)
    return tuple(steps)


def _named_steps(steps: Sequence[Step]) -> Counter[Step]:
    return Counter(step for step in steps if step != ANY_MANAGER)


def _scope(rule: RoutingRule) -> tuple[int | None, str]:
    return rule.supplier_id, rule.cost_centre


def _strictness(rule: RoutingRule) -> tuple[int, int, Decimal]:
    return len(rule.steps), _named_steps(rule.steps).total(), rule.at_least
