"""Finds the deductions after the total, and the amount that they leave to pay.

Arithmetic finds them in any language. The same sums also describe a breakdown of the total, so a sign, a
label or the layout must show a deduction, and only known labels make it sure.
"""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from extraction.fields.amounts.analysis import AmountAnalysis
from extraction.fields.amounts.early_payment import depends_on_payment_day
from extraction.fields.amounts.figures import MoneyFigure
from extraction.fields.amounts.role_corrections import is_rounded
from extraction.fields.amounts.roles import DEDUCTIONS, TOTALS, UNNAMED, Role
from extraction.fields.amounts.rows import is_share
from extraction.fields.cells import Span
from extraction.reading import Line

_MOST_ANCHORS, _MOST_FOLLOWING = 4, 60  # These bound the search on any document.
_NO_TERM = frozenset({Role.MEASURE, Role.CARRIED, Role.UNCHARGED_TAX, Role.IN_CREDIT, Role.DUE_LATER})
_REMAINDERS = frozenset({*TOTALS, *UNNAMED, Role.NET, Role.SUBTOTAL, Role.IN_CREDIT})
_EARLIER_DOCUMENTS = frozenset("invoice invoice_number original_invoice credit_note credit_number".split())
_NUMBER = re.compile(r"\d(?![\d.,]* ?%)")

_UNSURE = "A deduction after the total seems to leave this amount to pay."
_UNPRINTED = "There is a deduction after the total, but the amount left to pay is not printed."
_SEEMS_PAID = "The whole total seems to be shown as paid."
_IN_CREDIT = "More seems to have been paid than the total, so the supplier may owe the difference."
_ONLY_A_PART = "The rest of the total is said to be due later."


@dataclass(frozen=True, slots=True)
class Deductions:
    left: int  # Cents. Negative when more was paid than the total.
    terms: tuple[MoneyFigure, ...]  # With any remainders on the way.
    remainder: MoneyFigure | None = None  # Where `left` is printed.
    doubt: str = ""


def find_deductions(
    analysis: AmountAnalysis, total: int, tax: int, lines: Sequence[Line]
) -> Deductions | None:
    parts, items = analysis.parts_of_total(total, tax), analysis.within_lines(lines)
    anchors = [figure for figure in analysis.printings_of(total) if not figure.negative]
    if not anchors and analysis.untotalled:  # The deductions follow the tax, with no total between.
        anchors = [analysis.untotalled.taxes[0]]
    anchors = anchors[:1] + anchors[1:][-_MOST_ANCHORS:]
    searches = [_DeductionSearch(analysis, total, anchor, parts, items) for anchor in anchors]
    printed = [found for search in searches if (found := search.with_remainder())]
    if printed:
        return min(printed, key=lambda found: bool(found.doubt))
    return next(filter(None, (search.without_remainder() for search in searches)), None)


class _DeductionSearch:
    """Searches the amounts that follow one printing of the total."""

    def __init__(
        self,
        analysis: AmountAnalysis,
        total: int,
        anchor: MoneyFigure,
        parts: Set[MoneyFigure],
        items: Set[MoneyFigure],
    ) -> None:
        """The `parts` and `items` that make up the total cannot also be deducted from it."""
        self._analysis, self._total, self._anchor, self._rows = analysis, total, anchor, analysis.rows
        self._block = set(self._rows.block_after(anchor))
        following = analysis.figures.all[anchor.order + 1 : anchor.order + 1 + _MOST_FOLLOWING]
        self._following = [
            figure
            for figure in _without_settled_balances(following, total)
            if (figure not in parts or figure.role is Role.AMOUNT_DUE)
            and (figure not in items or figure in self._block)
            and self._stands_for_its_row(figure)
            and not depends_on_payment_day(figure, self._rows[figure])
        ]

    def with_remainder(self) -> Deductions | None:
        """One remainder may lead to the next, as when a deposit comes off and then a retention."""
        found: Deductions | None = None
        start, since = self._total, list[MoneyFigure]()
        reached: dict[int, tuple[MoneyFigure, ...]] = {}
        for figure in self._following:
            if step := self._match_remainder(figure, reached):
                earlier = (*found.terms, found.remainder) if found and found.remainder else ()
                found = Deductions(step.left, (*earlier, *step.terms), figure, step.doubt)
                start, since, reached = step.left, [], {}
                if start <= 0 or (figure.role is Role.AMOUNT_DUE and figure not in self._block):
                    break
            elif figure.cents and figure.role not in _NO_TERM and not self._asks_for(figure, start):
                since.append(figure)
                for terms in self._term_groups(since):
                    reached.setdefault(start - sum(map(_deducted_cents, terms)), terms)
        return None if found and found.remainder and self._is_overruled(found.remainder) else found

    def _is_overruled(self, remainder: MoneyFigure) -> bool:
        """Whether the whole total is asked for after all."""
        later = (f for f in self._following if f.order > remainder.order and f.cents == self._total)
        is_asked_for = any(figure.role is Role.AMOUNT_DUE or figure in self._block for figure in later)
        return is_asked_for and remainder.role is not Role.AMOUNT_DUE

    def without_remainder(self) -> Deductions | None:
        total = self._total
        if later := next((f for f in self._following if f.role is Role.DUE_LATER and f.cents < total), None):
            now = next((figure for figure in self._following if figure.cents == total - later.cents), None)
            return Deductions(total - later.cents, (later,), now, _ONLY_A_PART)
        earlier = self._analysis.figures.with_role(Role.PREVIOUS)  # A payment may be of that balance.
        if self._anchor.role not in (*TOTALS, Role.TAX) or any(figure.cents for figure in earlier):
            return None
        # What follows a contract sum is of the whole contract.
        own = takewhile(lambda figure: figure.wording.role is not Role.MEASURE, self._following)
        distinct = {figure.cents: figure for figure in own if self._plainly_comes_off(figure)}
        terms = tuple(figure for figure in distinct.values() if figure.cents)
        if not terms or any(f.role is Role.AMOUNT_DUE and f.order > terms[0].order for f in self._following):
            return None
        left = total - sum(term.cents for term in terms)
        if left > 0:
            return Deductions(left, terms, doubt=_UNPRINTED)
        is_plain = all(term.role is Role.PAID and term.wording.known for term in terms)
        is_sure = is_plain and not left and Role.AMOUNT_DUE not in self._analysis.roles[total]
        return Deductions(0, terms, doubt="" if is_sure else _SEEMS_PAID)

    def _stands_for_its_row(self, figure: MoneyFigure) -> bool:
        """Of an earlier invoice's net, tax and gross, only the gross comes off."""
        row = self._rows[figure]
        return row is self._rows[self._anchor] or row.gross in (None, figure)

    def _asks_for(self, figure: MoneyFigure, amount: int) -> bool:
        return figure.cents == amount and figure.role in TOTALS and not figure.negative

    def _term_groups(self, since: Sequence[MoneyFigure]) -> Iterator[tuple[MoneyFigure, ...]]:
        """The groups that the latest amount may be deducted in: its neighbours, or the marked amounts."""
        yield from (tuple(since[start:]) for start in reversed(range(len(since))))
        if marked := tuple(filter(self._is_marked, since)):
            yield marked

    def _match_remainder(
        self, figure: MoneyFigure, reached: dict[int, tuple[MoneyFigure, ...]]
    ) -> Deductions | None:
        is_named = figure.role in (Role.AMOUNT_DUE, Role.IN_CREDIT)
        is_net_of_it = figure.role is Role.WITHHELD and figure.wording.says_total  # "Total less retention".
        if figure.role not in _REMAINDERS and not is_net_of_it:
            return None
        signs = (-1,) if figure.negative or figure.role is Role.IN_CREDIT else (1, -1)
        for left in (sign * figure.cents for sign in signs):
            terms = reached.get(left)
            if not terms and is_named and left > 0:
                terms = next((run for exact, run in reached.items() if is_rounded(exact, left)), None)
                terms = terms if terms and all(map(self._is_marked, terms)) else None
            if not terms or left >= self._total or left == -self._total:
                continue
            if len(terms) == 1 and left > 0 and _is_labelled_as_paid(figure, terms[0]):
                return Deductions(terms[0].cents, (figure,), terms[0], _UNSURE)
            marked = [self._is_marked(term) or term.role is Role.ROUNDING for term in terms]
            if is_named and all(marked):
                is_sure = left >= 0 or figure.negative or figure.role is Role.IN_CREDIT
                return Deductions(left, terms, figure, "" if is_sure else _IN_CREDIT)
            if all(marked) or self._looks_taken_off(terms, figure, left):
                doubt = _UNSURE if left > 0 else _IN_CREDIT if left else _SEEMS_PAID
                return Deductions(left, terms, figure, doubt)
        return None

    def _is_marked(self, term: MoneyFigure) -> bool:
        """Whether the amount's sign or label says that it is deducted."""
        if term.role is Role.PREVIOUS:
            return term.negative
        if term.negative or term.role in (*DEDUCTIONS, Role.DISCOUNT, Role.TENDERED):
            return True
        headings = islice(term.heading.row(), 8) if term.heading else ()
        labels = (self._rows[term].label, *headings)
        return self._has_a_number(term) and any(label.concepts & _EARLIER_DOCUMENTS for label in labels)

    def _looks_taken_off(self, terms: Sequence[MoneyFigure], remainder: MoneyFigure, left: int) -> bool:
        rows, last = [self._rows[term] for term in terms], self._rows[remainder]
        if remainder.role is Role.IN_CREDIT or (remainder.role is Role.AMOUNT_DUE and left >= 0):
            return len(terms) < 3 or remainder in self._block or all(map(self._has_a_number, terms))
        if self._is_a_breakdown(terms, remainder):
            return False
        if self._block.issuperset((*terms, remainder)):
            return True
        is_asked_for = "pay" in last.label.concepts
        stands_out = (
            is_asked_for or remainder.span.cell.bold or (last.gross and all(row.gross for row in rows))
        )
        if stands_out and all(map(self._has_a_number, terms)):  # Earlier invoices, by number or date.
            return left > 0
        is_a_share = len(terms) == 1 and self._is_a_share(terms[0]) and not last.percentages
        return left > 0 and (is_a_share or (is_asked_for and len(terms) == 1))

    def _is_a_breakdown(self, terms: Sequence[MoneyFigure], remainder: MoneyFigure) -> bool:
        """Instalments, "of which", or the taxes that the total includes and then its net."""
        rows, last = [self._rows[term] for term in terms], self._rows[remainder]
        is_a_series = len(last.label.words) < 6 and all(map(self._has_a_number, (*terms, remainder)))
        if is_a_series or any("including" in row.label.concepts for row in (*rows, last)):
            return True
        if any(term.role in (Role.TAX, Role.BASE, Role.NET, Role.SUBTOTAL, Role.PREVIOUS) for term in terms):
            return True
        if not all(row.percentages and not row.gross for row in rows):
            return False
        rate = rows[0].percentages[-1]
        return is_share(terms[0].cents, remainder.cents, rate) or (
            not self._is_a_share(terms[0]) and len(terms) > 1
        )

    def _plainly_comes_off(self, figure: MoneyFigure) -> bool:
        """Further down, a payment may belong to a summary of the contract or of the year."""
        concepts = self._rows[figure].label.concepts
        if figure.role is Role.WITHHELD and self._is_a_share(figure):
            return True
        if figure in self._block:
            is_tendered = figure.role is Role.TENDERED and figure.cents >= self._total
            is_a_sum = figure.role in (*TOTALS, Role.TAX, Role.ROUNDING) or "including" in concepts
            return not is_a_sum and (figure.negative or figure.role in DEDUCTIONS or is_tendered)
        if figure.role not in DEDUCTIONS or figure.cents > self._total:
            return False
        is_next = figure is next(f for f in self._following if f not in self._block)
        says_received = sum("paid" in found.concepts for found in figure.span.cell.mentions) > 1
        if figure.cents == self._total:
            return figure.wording.known
        return is_next and (figure.wording.known or says_received or "already_paid" in concepts)

    def _is_a_share(self, figure: MoneyFigure) -> bool:
        total = self._total
        wholes = {total, *(total - found.tax for found in self._analysis.sums if found.total == total)}
        rates = self._rows[figure].percentages
        return any(is_share(figure.cents, whole, rate) for whole in wholes for rate in rates)

    def _has_a_number(self, figure: MoneyFigure) -> bool:
        label = self._rows[figure].label
        end = figure.span.start if label is figure.span.cell else len(label.text)
        return bool(_NUMBER.search(label.text, 0, end))


def _without_settled_balances(figures: Sequence[MoneyFigure], total: int) -> list[MoneyFigure]:
    """An amount and then its payment are an earlier bill's, whatever their labels."""
    settled = {
        figure
        for balance, payment in pairwise(figures)
        if balance.cents == payment.cents != total and payment.negative and not balance.negative
        for figure in (balance, payment)
    }
    return [figure for figure in figures if figure not in settled]


def _is_labelled_as_paid(figure: MoneyFigure, earlier: MoneyFigure) -> bool:
    """A sentence may give what is left first, and then the payment."""
    between = Span(figure.span.cell, earlier.span.end, figure.span.start).mentions
    return figure.span.cell is earlier.span.cell and bool(between) and "paid" in between[-1].concepts


def _deducted_cents(term: MoneyFigure) -> int:
    is_added = term.role in (Role.CHARGE, Role.ROUNDING, Role.PREVIOUS) and not term.negative
    return -term.cents if is_added else term.cents
