"""A document's amounts taken together: which repeat, which add up, and what payments leave of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal

from extraction.fields.amounts.figures import Figure, Figures
from extraction.fields.amounts.roles import Role
from extraction.fields.amounts.sums import TOTALS, find_sums, untotalled_sum
from extraction.fields.cells import Span
from extraction.fields.choice import Candidate, present
from extraction.fields.layout import Layout
from extraction.reading import Line
from extraction.values.amounts import format_amount, has_cents

DEDUCTIONS = (Role.PAID, Role.WITHHELD)
_LAST_ITEMS = 4  # A total with an unknown label looks like the last of the items.


class Summary:
    """Amounts are in cents here."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.figures = Figures(layout)
        self.sums = find_sums(self.figures, layout)
        self.untotalled = None if any(s.tax for s in self.sums) else untotalled_sum(self.figures, layout)
        self.sums += filter(None, [self.untotalled])
        self.beyond_items = [figure for figure in self.figures.all if figure.role is not Role.ITEM]
        self.plausible = self.beyond_items + self.figures.with_role(Role.ITEM)[-_LAST_ITEMS:]
        self.printings = Counter(figure.cents for figure in self.beyond_items)
        self.roles: defaultdict[int, set[Role]] = defaultdict(set)
        for figure in self.beyond_items:
            self.roles[figure.cents].add(figure.role)
        self.balances = self._balances()
        coded = (code.values.get(name) for code in layout.codes for name in ("total", "amount_due"))
        self.in_codes = {cents(value) for value in coded if value}

    def figure(self, candidate: Candidate | None) -> Figure | None:
        return next((f for f in self.plausible if candidate and f.span == candidate.span), None)

    def candidate(self, figure: Figure, clues: dict[str, float]) -> Candidate:
        """With the clues that every field takes from the label and the type."""
        cell, wording = figure.span.cell, figure.wording
        kind = "role" if wording.pure or figure.role is Role.ITEM else "wordy_role"
        setting = present(
            says_total=wording.says_total,
            in_grid=figure.in_grid and not figure.sums_column,
            mid_row=not figure.ends_row,
            whole_number=not has_cents(figure.span.text) and not figure.currency,
            in_sentence=len(cell.words) > 8,
            bold=cell.bold,
            prominent=self.layout.prominence(cell),
            repeated=self.printings[figure.cents] > 1,
        )
        clues = {f"{kind}:{figure.role or 'none'}": 1.0} | setting | clues
        return Candidate(format_amount(figure.amount), clues, figure.span, wording.text)

    def adjustment(self, subtotal: int | None, tax: int | None, total: int | None) -> str | None:
        """The stated charges, discounts and rounding that lie between subtotal plus tax and the total."""
        for found in self.sums:
            if (found.net.cents, found.tax, found.total) == (subtotal, tax or 0, total):
                return _amount(found.adjustment) if found.adjustment else None
        return None

    def _balances(self) -> dict[int, int]:
        """The printed amounts that payments or an earlier balance make of a total, each with that total."""
        with_role = self.figures.with_role
        paid = [figure.cents for figure in filter(_is_a_payment, self.figures.all)][-6:]
        earlier = {figure.cents for figure in with_role(Role.PREVIOUS)[:4]}
        changes = {
            before - less for before in {0, *earlier} for less in {0, *paid, sum(paid), sum(set(paid))}
        } - {0}
        untaxed = [] if any(tax.cents for tax in with_role(Role.TAX)) else with_role(Role.SUBTOTAL)[-1:]
        totals = [figure.cents for figure in untaxed + with_role(*TOTALS, Role.AMOUNT)[-30:]]
        totals += [found.total for found in self.sums[:3]]
        return {total + by: total for total in totals for by in changes if total + by in self.printings}


def _is_a_payment(figure: Figure) -> bool:
    """A bare "Payment" may as well be what is asked for, so it is one only where it explains a balance."""
    label = figure.span.cell.before
    return figure.role in DEDUCTIONS or (
        label is not None and "pay" in label.concepts and len(label.words) == 1
    )


def derived(in_cents: int, clues: dict[str, float], span: Span, doubt: str = "") -> Candidate:
    return Candidate(_amount(in_cents), clues | {"derived": 1.0}, span, source="derived", doubt=doubt)


def cents(value: str | Decimal) -> int:
    return round(abs(Decimal(value)) * 100)


def cents_of_lines(lines: Iterable[Line]) -> int:
    return cents(sum((Decimal(line.amount) for line in lines), Decimal()))


def _amount(in_cents: int) -> str:
    return format_amount(Decimal(in_cents) / 100)
