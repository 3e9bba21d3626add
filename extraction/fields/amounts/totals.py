"""Candidates for the total, and then for the tax and the subtotal that go with it."""

from dataclasses import replace

from extraction.fields.amounts.analysis import Summary, derived
from extraction.fields.amounts.figures import Figure
from extraction.fields.amounts.roles import TOTALS, Role
from extraction.fields.amounts.sums import TOLERANCE, find_roundings
from extraction.fields.choice import Candidate, present

_NO_SUMS = (Role.ITEM, Role.MEASURE, Role.TENDERED, Role.PREVIOUS, Role.NONE)
_BEYOND_A_LABEL = 5.0  # In log odds: puts what the arithmetic proves ahead of a labelled total.


def total_candidates(summary: Summary, lines_total: int | None) -> list[Candidate]:
    by_size, by_arithmetic = _size_clues(summary), _arithmetic_clues(summary, lines_total)
    grid_rows = _rows_above_the_sum(summary).union(*(found.parts for found in summary.sums))
    candidates = []
    for figure in summary.plausible:
        is_due = Role.AMOUNT_DUE in summary.roles[figure.cents]
        is_balance = figure.cents in summary.balances and (is_due or figure.role is Role.TOTAL)
        is_balance |= -figure.cents in summary.balances and (figure.negative or figure.role is Role.IN_CREDIT)
        clues = present(
            also_due=is_due and figure.role is not Role.AMOUNT_DUE,
            after_payments=is_balance,
            one_rate_of_several=figure in grid_rows,
        )
        candidate = summary.candidate(figure, by_size[figure.cents] | by_arithmetic[figure.cents] | clues)
        if is_balance and "net_plus_tax" not in candidate.clues:
            candidate.doubt = "This amount may be the balance after a payment, and not the whole total."
        candidates.append(candidate)
    if found := summary.untotalled:
        clues = present(derived_from_balance=found.total in summary.balances.values())
        doubt = "No total is printed, so this is the subtotal plus the tax."
        candidates.append(derived(found.total, clues, found.net.span, doubt))
    return candidates + _total_before_payments(summary) + _total_less_earlier_balance(summary, lines_total)


def _total_before_payments(summary: Summary) -> list[Candidate]:
    """A hotel's folio lists the payment among the charges, so that its own total is 0.00."""
    totals = summary.figures.with_role(*TOTALS)
    payments = [f for f in summary.figures.with_role(Role.PAID, Role.TENDERED) if f.negative and f.cents]
    if not payments or not totals or any(figure.cents for figure in totals):
        return []
    doubt = "The lines include a payment and come to 0.00, so the total is taken from that payment."
    candidate = derived(
        sum(figure.cents for figure in payments), {"derived_from_balance": 1.0}, payments[0].span, doubt
    )
    return [candidate]


def _total_less_earlier_balance(summary: Summary, lines_total: int | None) -> list[Candidate]:
    """The only total that is printed may include a balance brought forward, which is not paid again."""
    totals = summary.figures.with_role(*TOTALS)
    if summary.untotalled or len({figure.cents for figure in totals}) != 1:
        return []
    earlier = [figure for figure in summary.figures.with_role(Role.PREVIOUS) if not figure.negative]
    nets = {lines_total, *(figure.cents for figure in summary.figures.with_role(Role.SUBTOTAL, Role.NET))}
    tax = sum({figure.cents for figure in summary.figures.with_role(Role.TAX)})
    charges = {
        totals[0].cents - before + sum(paid)
        for before, paid in summary.account_changes()
        if before > sum(paid)
    }
    doubt = "The printed total includes an earlier balance, so only this invoice's own charges are taken."
    return [
        replace(derived(own, {"derived_from_balance": 1.0}, earlier[0].span, doubt), bonus=_BEYOND_A_LABEL)
        for own in sorted(charges)
        if earlier and own > 0 and own - tax in nets
    ]


def tax_candidates(summary: Summary, total: int | None) -> list[Candidate]:
    sums = [found for found in summary.sums if found.total == total]
    steps = {found.tax: found.steps for found in reversed(sums)}
    taxes = summary.figures.with_role(Role.TAX)
    rated = [figure for figure in taxes if figure.cents and "%" in figure.wording.text]
    if sum(figure.cents for figure in rated) not in summary.printings:  # Else each row counts, as on a folio.
        rated = list({figure.cents: figure for figure in rated}.values())
    parts = sums[0].taxes if sums and sums[0].taxes else tuple(rated)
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

    charged = [figure for figure in summary.beyond_items if figure.role is not Role.UNCHARGED_TAX]
    charged += [part for part in parts if part.role is Role.ITEM]
    candidates = [summary.candidate(figure, clues(figure.cents)) for figure in charged]
    if not amounts and (uncharged := summary.figures.with_role(Role.UNCHARGED_TAX)):
        candidates.append(derived(0, {"reverse_charge": 1.0}, uncharged[0].span))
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

    added = [found.net for found in sums if found.net.cents not in summary.printings]
    return [
        *(summary.candidate(figure, clues(figure)) for figure in summary.plausible),
        *(derived(net.cents, clues(net), net.span) for net in added[:1]),
    ]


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
    taxes, unrounded = (
        {found.tax for found in summary.sums},
        {exact for exact, _ in find_roundings(summary.figures)},
    )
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


def _rows_above_the_sum(summary: Summary) -> set[Figure]:
    """In a table of tax rates the sum comes last, and is no smaller than the row above it."""
    in_grid = {figure.span.cell: figure for figure in summary.plausible if figure.in_grid}
    rows = set()
    for cell, upper in in_grid.items():
        if (below := cell.close_below()) and (lower := in_grid.get(below)) and lower.cents != upper.cents:
            rows |= {upper, lower} if upper.cents > lower.cents else {upper}
    return {figure for figure in rows if not figure.sums_column}
