"""Candidates for the total, and then for the tax and the subtotal that go with it."""

from itertools import combinations

from extraction.fields.amounts.figures import Figure
from extraction.fields.amounts.roles import Role
from extraction.fields.amounts.summary import Summary, derived
from extraction.fields.amounts.sums import TOLERANCE, TOTALS
from extraction.fields.choice import Candidate, present

_NO_SUMS = (Role.ITEM, Role.MEASURE, Role.TENDERED, Role.PREVIOUS, Role.NONE)


def total_candidates(summary: Summary, lines_total: int | None) -> list[Candidate]:
    by_size, by_arithmetic = _size_clues(summary), _arithmetic_clues(summary, lines_total)
    grid_rows = _rows_above_the_sum(summary)
    candidates = []
    for figure in summary.plausible:
        is_due = Role.AMOUNT_DUE in summary.roles[figure.cents]
        is_balance = figure.cents in summary.balances and (is_due or figure.role is Role.TOTAL)
        clues = present(
            also_due=is_due and figure.role is not Role.AMOUNT_DUE,
            after_payments=is_balance,
            one_rate_of_several=figure in grid_rows,
        )
        candidate = summary.candidate(figure, by_size[figure.cents] | by_arithmetic[figure.cents] | clues)
        if is_balance and "net_plus_tax" not in candidate.clues:
            candidate.doubt = "It may be what is left after a payment, and not the whole total."
        candidates.append(candidate)
    if found := summary.untotalled:
        clues = present(derived_from_balance=found.total in summary.balances.values())
        doubt = "No total is printed, so this is the subtotal plus the tax."
        candidates.append(derived(found.total, clues, found.net.span, doubt))
    return candidates


def tax_candidates(summary: Summary, total: int | None) -> list[Candidate]:
    sums = [found for found in summary.sums if found.total == total]
    steps = {found.tax: found.steps for found in reversed(sums)}
    taxes = summary.figures.with_role(Role.TAX)
    by_rate = {figure.cents: figure for figure in taxes if figure.cents and "%" in figure.wording.text}
    parts = sums[0].taxes if sums and sums[0].taxes else tuple(by_rate.values())
    amounts, amounts_of_parts = {tax.cents for tax in taxes}, {part.cents for part in parts}
    is_taxed = any(tax.cents and tax.wording.pure for tax in taxes)

    def clues(amount: int) -> dict[str, float]:
        return present(
            explains_total=amount in steps,
            sum_steps=float(steps.get(amount, 0)),
            too_large=total and amount > total / 2,
            zero=not amount,
            zero_beside_others=not amount and is_taxed,
            one_of_several=len(parts) > 1 and amount in amounts_of_parts,
            only_tax=len(amounts) == 1,
        )

    candidates = [summary.candidate(figure, clues(figure.cents)) for figure in summary.beyond_items]
    if len(parts) > 1:
        added = sum(part.cents for part in parts)
        candidates.append(derived(added, clues(added), parts[0].span))
    return candidates


def subtotal_candidates(summary: Summary, total: int | None, tax: int | None) -> list[Candidate]:
    sums = [found for found in summary.sums if (found.total, found.tax) == (total, tax or 0)]
    steps = {found.net.cents: found.steps for found in reversed(sums)}

    def clues(figure: Figure) -> dict[str, float]:
        return present(
            total_less_tax=total and tax and abs(figure.cents + tax - total) <= TOLERANCE,
            explains_total=figure.cents in steps,
            sum_steps=float(steps.get(figure.cents, 0)),
            includes_tax=tax and figure.cents == total and figure.cents not in steps,
            is_total=figure.cents == total and figure.role in TOTALS,
            zero=not figure.cents,
        )

    return [summary.candidate(figure, clues(figure)) for figure in summary.plausible]


def _size_clues(summary: Summary) -> dict[int, dict[str, float]]:
    figures = summary.figures
    largest = max((figure.cents for figure in figures.all if figure.role not in _NO_SUMS), default=0)
    largest_of_all = max((figure.cents for figure in figures.all), default=0)
    totals = [figure.cents for figure in figures.with_role(*TOTALS) if figure.role is not Role.AMOUNT_DUE]
    return {
        amount: present(
            zero=not amount,
            only_amount=len(summary.printings) == 1,
            largest=amount >= largest,
            largest_of_all=amount == largest_of_all,
            last_total=amount in totals[-1:],
        )
        for amount in {figure.cents for figure in summary.plausible}
    }


def _arithmetic_clues(summary: Summary, lines_total: int | None) -> dict[int, dict[str, float]]:
    simplest = {found.total: found for found in reversed(summary.sums)}
    largest_sum = max((found.total for found in summary.sums if found.tax and found.steps < 2), default=0)
    nets = {
        found.net.cents
        for found in summary.sums
        if found.total != found.net.cents
        and found.steps < 3
        and (found is summary.untotalled or summary.roles[found.total].intersection(TOTALS))
    }
    taxes, unrounded = {found.tax for found in summary.sums}, _unrounded(summary)
    clues = {}
    for amount in {figure.cents for figure in summary.plausible}:
        found = simplest.get(amount)
        clues[amount] = present(
            net_plus_tax=found and found.tax,
            net_without_tax=found and not found.tax,
            sum_steps=found and float(found.steps),
            smaller_sum=found and amount < largest_sum,
            net_of_a_sum=amount in nets,
            tax_of_a_sum=amount in taxes,
            unrounded=amount in unrounded,
            before_payments=amount in summary.balances.values(),
            lines_add_up=lines_total and lines_total in (amount, found and found.net.cents),
            in_code=amount in summary.in_codes,
        )
    return clues


def _unrounded(summary: Summary) -> set[int]:
    """Totals that a stated rounding turns into a later one."""
    roundings = {figure.cents for figure in summary.figures.with_role(Role.ROUNDING)} - {0}
    pairs = combinations((figure.cents for figure in summary.figures.with_role(*TOTALS)[-8:]), 2)
    return {first for first, later in pairs if abs(first - later) in roundings and later % 5 == 0}


def _rows_above_the_sum(summary: Summary) -> set[Figure]:
    """In a table of tax rates the sum comes last, and is no smaller than the row above it."""
    in_grid = {figure.span.cell: figure for figure in summary.plausible if figure.in_grid}
    rows = set()
    for cell, upper in in_grid.items():
        if (below := cell.close_below()) and (lower := in_grid.get(below)) and lower.cents != upper.cents:
            rows |= {upper, lower} if upper.cents > lower.cents else {upper}
    return {figure for figure in rows if not figure.sums_column}
