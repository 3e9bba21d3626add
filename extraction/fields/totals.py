"""Candidates for the total, and then for the tax, subtotal and amount due that go with it."""

from collections import Counter
from decimal import Decimal
from itertools import combinations

from extraction.fields.choice import Candidate, present
from extraction.fields.figures import Figure, Figures
from extraction.fields.layout import Cell, Layout, Span
from extraction.fields.roles import Role
from extraction.fields.sums import TOLERANCE, TOTALS, find_sums, untotalled_sum
from extraction.reading import Kind
from extraction.values.amounts import format_amount, has_cents

_LAST_ITEMS = 4  # A total with an unknown label looks like the last of the items.
_DEDUCTIONS = (Role.PAID, Role.WITHHELD)
_NO_SUMS = (Role.ITEM, Role.MEASURE, Role.TENDERED, Role.PREVIOUS, Role.NONE)
_DOUBTS_OF_AMOUNT_DUE = {
    "unexplained": "It differs from the total, and no payment or earlier balance explains why.",
    "with_earlier_balance": "It includes an earlier balance, which may have been paid already.",
    "total_despite_payment": "It equals the total, although the document shows a payment.",
    "total_though_paid": "It equals the total, although the document says that it has been paid.",
}


class Totals:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.figures = Figures(layout)
        self._sums = find_sums(self.figures, layout)
        self._untotalled = (
            None if any(found.tax for found in self._sums) else untotalled_sum(self.figures, layout)
        )
        self._sums += filter(None, [self._untotalled])
        self._by_span = {figure.span: figure for figure in self.figures.all}
        self._by_cell: dict[Cell | None, Figure] = {figure.span.cell: figure for figure in self.figures.all}
        self._summary = summary = [figure for figure in self.figures.all if figure.role is not Role.ITEM]
        items = self.figures.with_role(Role.ITEM)
        self._plausible = summary + items[-_LAST_ITEMS:]
        self._printings = Counter(figure.cents for figure in summary)
        self._roles: dict[int, set[Role]] = {}
        for figure in summary:
            self._roles.setdefault(figure.cents, set()).add(figure.role)
        self._in_codes = {
            cents(value) for code in layout.codes for name, value in code.values.items()
            if name in ("total", "amount_due")
        }  # fmt: skip

    def figure(self, candidate: Candidate | None) -> Figure | None:
        return self._by_span.get(candidate.span) if candidate and candidate.span else None

    def total_candidates(self, lines_total: int | None = None) -> list[Candidate]:
        figures = self.figures
        largest = max((figure.cents for figure in figures.all if figure.role not in _NO_SUMS), default=0)
        largest_of_all = max((figure.cents for figure in figures.all), default=0)
        last = next((figure.cents for figure in reversed(figures.with_role(*TOTALS[:-1]))), None)
        best_sums = {found.total: found for found in reversed(self._sums)}
        nets = {
            found.net.cents
            for found in self._sums
            if found.total != found.net.cents
            and found.steps < 3
            and self._roles.get(found.total, set()) & set(TOTALS)
        }
        taxes = {found.tax for found in self._sums}
        largest_sum = max((found.total for found in self._sums if found.tax and found.steps < 2), default=0)
        balances, unrounded = self._balances(), self._unrounded()
        candidates = []
        for figure in self._plausible:
            amount, found = figure.cents, best_sums.get(figure.cents)
            roles = self._roles.get(amount, set())
            clues = present(
                zero=not amount,
                only_amount=len(self._printings) == 1,
                largest=amount >= largest,
                largest_of_all=amount == largest_of_all,
                last_total=amount == last,
                net_plus_tax=found and found.tax,
                net_without_tax=found and not found.tax,
                sum_steps=found and float(found.steps),
                net_of_a_sum=amount in nets or (self._untotalled and amount == self._untotalled.net.cents),
                smaller_sum=found and amount < largest_sum,
                one_rate_of_several=figure.in_grid
                and not figure.sums_column
                and self._is_one_row_of_several(figure),
                unrounded=amount in unrounded,
                tax_of_a_sum=amount in taxes,
                also_due=Role.AMOUNT_DUE in roles and figure.role is not Role.AMOUNT_DUE,
                after_payments=amount in balances
                and Role.AMOUNT_DUE in roles
                or amount in balances
                and figure.role is Role.TOTAL,
                before_payments=amount in balances.values(),
                lines_add_up=lines_total and lines_total in (amount, found and found.net.cents),
                in_code=amount in self._in_codes,
            )
            candidates.append(self._candidate(figure, clues))
        return candidates + self._unprinted_total()

    def tax_candidates(self, total: int | None) -> list[Candidate]:
        sums = [found for found in self._sums if found.total == total]
        steps = {found.tax: found.steps for found in reversed(sums)}
        taxes = self.figures.with_role(Role.TAX)
        by_rate = {figure.cents: figure for figure in taxes if figure.cents and "%" in figure.wording.text}
        parts = sums[0].taxes if sums and sums[0].taxes else tuple(by_rate.values())

        def clues(amount: int) -> dict[str, float]:
            return present(
                explains_total=amount in steps,
                sum_steps=float(steps.get(amount, 0)),
                too_large=total and amount > total / 2,
                zero=not amount,
                zero_beside_others=not amount
                and any(figure.cents and figure.wording.pure for figure in taxes),
                one_of_several=len(parts) > 1 and any(part.cents == amount for part in parts),
                only_tax=len({figure.cents for figure in taxes}) == 1,
            )

        candidates = [self._candidate(figure, clues(figure.cents)) for figure in self._summary]
        if len(parts) > 1:
            added = sum(part.cents for part in parts)
            candidates.append(_derived(added, clues(added), parts[0].span))
        return candidates

    def subtotal_candidates(self, total: int | None, tax: int | None) -> list[Candidate]:
        sums = [found for found in self._sums if found.total == total and found.tax == (tax or 0)]
        steps = {found.net.cents: found.steps for found in reversed(sums)}
        net = total - (tax or 0) if total is not None else None
        return [
            self._candidate(
                figure,
                present(
                    total_less_tax=tax and net is not None and abs(figure.cents - net) <= TOLERANCE,
                    explains_total=figure.cents in steps,
                    sum_steps=float(steps.get(figure.cents, 0)),
                    includes_tax=tax and figure.cents == total and figure.cents not in steps,
                    is_total=figure.cents == total and figure.role in TOTALS,
                    zero=not figure.cents,
                ),
            )
            for figure in self._plausible
        ]

    def amount_due_candidates(self, total: int | None, kind: Kind) -> list[Candidate]:
        balances = self._balances()
        earlier = {0, *(figure.cents for figure in self.figures.with_role(Role.PREVIOUS))}
        paid = any(f.cents not in earlier and f.wording.pure for f in self.figures.with_role(*_DEDUCTIONS))
        says_paid = self._layout.concepts["already_paid"]
        total_is_due = any(figure.cents == total for figure in self.figures.with_role(Role.AMOUNT_DUE))
        candidates = []
        for figure in self._summary:
            change = figure.cents - (total or 0)
            explained = total is not None and balances.get(figure.cents) == total
            less_something = change < 0 and figure.role is Role.AMOUNT_DUE and -change in self._printings
            clues = present(
                is_total=not change,
                total_despite_payment=not change and paid,
                total_though_paid=not change and says_paid,
                after_payments=explained and change < 0,
                with_earlier_balance=explained and change > 0 and not total_is_due,
                less_something=less_something and not explained,
                unexplained=change and not explained and not less_something,
                in_code=figure.cents in self._in_codes,
            )
            candidate = self._candidate(figure, clues)
            if figure.negative and figure.cents and kind is Kind.INVOICE:
                candidate = Candidate(f"-{candidate.value}", candidate.clues, figure.span, candidate.label)
                candidate.doubt = "It is negative, so the supplier may owe this amount."
            elif figure.cents or not self.paid_in_full(total):
                candidate.doubt = next(
                    (doubt for clue, doubt in _DOUBTS_OF_AMOUNT_DUE.items() if clue in clues), ""
                )
            candidates.append(candidate)
        return candidates

    def paid_in_full(self, total: int | None) -> Figure | None:
        return next(
            (f for f in self.figures.with_role(Role.PAID) if f.cents == total and f.wording.pure), None
        )

    def adjustment(self, subtotal: int | None, tax: int | None, total: int | None) -> str | None:
        """The stated charges, discounts and rounding that lie between subtotal plus tax and the total."""
        for found in self._sums:
            if (found.net.cents, found.tax, found.total) == (subtotal, tax or 0, total):
                return _amount(found.adjustment) if found.adjustment else None
        return None

    def _balances(self) -> dict[int, int]:
        """What each possible total leaves after payments, or comes to with an earlier balance."""
        paid = sorted({figure.cents for figure in self.figures.with_role(*_DEDUCTIONS)[-6:]} - {0})
        earlier = {figure.cents for figure in self.figures.with_role(Role.PREVIOUS)[:4]}
        changes = {before - less for before in {0, *earlier} for less in {0, *paid, sum(paid)}} - {0}
        totals = [figure.cents for figure in self.figures.with_role(*TOTALS, Role.AMOUNT)[-30:]]
        totals += [found.total for found in self._sums[:3]]
        return {
            total + change: total
            for total in totals
            for change in changes
            if total + change in self._printings
        }

    def _is_one_row_of_several(self, figure: Figure) -> bool:
        """A table's last row sums the others, so it is never smaller than the one above."""
        cell = figure.span.cell
        below, above = (self._by_cell.get(other) for other in (cell.close_below(), cell.close_above()))
        return bool(below and below.in_grid and below.cents != figure.cents) or bool(
            above and above.in_grid and above.cents > figure.cents
        )

    def _unrounded(self) -> set[int]:
        """Totals that a stated rounding turns into a later one."""
        roundings = {figure.cents for figure in self.figures.with_role(Role.ROUNDING)} - {0}
        totals = [figure.cents for figure in self.figures.with_role(*TOTALS)[-8:]]
        return {
            first
            for first, later in combinations(totals, 2)
            if abs(first - later) in roundings and later % 5 == 0
        }

    def _unprinted_total(self) -> list[Candidate]:
        """Some invoices print only the net and the tax, or only what is left after a deposit."""
        if not (found := self._untotalled):
            return []
        is_confirmed = found.total in self._balances().values()
        candidate = _derived(found.total, present(derived_from_balance=is_confirmed), found.net.span)
        candidate.doubt = "No total is printed, so this is the subtotal plus the tax."
        return [candidate]

    def _candidate(self, figure: Figure, clues: dict[str, float]) -> Candidate:
        cell, wording = figure.span.cell, figure.wording
        kind = "role" if wording.pure or figure.role is Role.ITEM else "wordy_role"
        clues = clues | {f"{kind}:{figure.role or 'none'}": 1.0} | present(
            says_total=wording.says_total,
            in_grid=figure.in_grid and not figure.sums_column,
            sums_column=figure.sums_column,
            mid_row=not figure.ends_row,
            whole_number=not has_cents(figure.span.text) and not figure.currency,
            in_sentence=len(cell.words) > 8,
            bold=cell.bold,
            prominent=self._layout.prominence(cell),
            repeated=self._printings[figure.cents] > 1,
        )  # fmt: skip
        return Candidate(format_amount(figure.amount), clues, figure.span, wording.text)


def cents(value: str) -> int:
    return round(abs(Decimal(value)) * 100)


def _amount(in_cents: int) -> str:
    return format_amount(Decimal(in_cents) / 100)


def _derived(in_cents: int, clues: dict[str, float], span: Span) -> Candidate:
    return Candidate(_amount(in_cents), clues | {"derived": 1.0}, span, source="derived")
