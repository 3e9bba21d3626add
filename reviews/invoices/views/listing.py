"""Queries for the invoice list's counts and rows that stay fast with many invoices."""

from collections import Counter
from functools import cached_property

from django.db.models import Case, Count, Q, When

from reviews.invoices.forms import InvoiceFilterForm, state_changed_within
from reviews.invoices.models import LISTED, Invoice
from reviews.reporting.derived import daily_counts

MOST_SORTED = 5000  # With more rows, walking the sort column's index is faster than sorting.
_NULLABLE = {field.name for field in Invoice._meta.concrete_fields if field.null}


class InvoiceListing:
    """`form.invoices()` as a sequence for a paginator."""

    def __init__(self, form: InvoiceFilterForm) -> None:
        self.form = form

    @cached_property
    def counts(self) -> Counter[str] | None:
        """The count for each state, ignoring the state filter. None if a search matches too many to count."""
        form = self.form
        if not form.is_valid():
            return Counter()
        if form.matches and not form.matches.is_complete:
            return None
        if form.can_use_daily_counts:
            return _daily_counts(form)
        # Nearly all invoices match this filter, so count those that do not, and subtract.
        if form.given.keys() - {"state", "sort"} == {"min_days"}:
            return _daily_counts(form) - _count_by_state(
                LISTED & state_changed_within(form.given["min_days"])
            )
        return _count_by_state(form.filtered & form.searched)

    def count(self) -> int:
        return sum((self.counts or Counter())[state] for state in self.form.states)

    def __getitem__(self, rows: slice) -> list[Invoice]:
        ids = self._page_ids(rows.start, rows.stop)
        found = Invoice.objects.for_lists().in_bulk(ids)
        return [found[pk] for pk in ids]

    def _page_ids(self, start: int, stop: int) -> list[int]:
        """Rows with a null sort value come last, by a second query: no index does that on both databases."""
        if start >= stop:
            return []
        form = self.form
        column, sign = form.order
        if form.matches and (column, sign) == ("pk", "-"):  # The search has found the newest already.
            newest = Invoice.objects.filter(form.in_state, form.filtered, pk__in=form.matches.newest_ids)
            ids = list(newest.order_by("-pk").values_list("pk", flat=True)[start:stop])
            if form.matches.is_complete or len(ids) == stop - start:
                return ids
        if self._has_many_rows():  # Inside a CASE, the filters offer the planner no index to prefer.
            condition = form.in_state & form.filtered & form.searched
            invoices = Invoice.objects.filter(Case(When(condition, then=True), default=False))
        else:
            invoices = form.invoices()
        ordered = invoices.order_by(sign + column, f"{sign}pk").values_list("pk", flat=True)
        if column not in _NULLABLE:
            return list(ordered[start:stop])
        valued = ordered.filter(**{f"{column}__isnull": False})
        ids = list(valued[start:stop])
        if len(ids) < stop - start:
            before = start + len(ids) if ids else valued.count()
            ids += ordered.filter(**{column: None})[max(start - before, 0) : stop - before]
        return ids

    def _has_many_rows(self) -> bool:
        if self.counts is not None:
            return self.count() > MOST_SORTED
        invoices = Invoice.objects.filter(self.form.filtered, self.form.in_state)
        return invoices.order_by()[MOST_SORTED:].exists()


def _daily_counts(form: InvoiceFilterForm) -> Counter[str]:
    counts = daily_counts.INVOICES.count("state", period=form.period, where=form.daily_count_condition)
    return Counter({state: count for (state,), count in counts.items()})


def _count_by_state(condition: Q) -> Counter[str]:
    invoices = Invoice.objects.filter(condition).order_by()
    return Counter(dict(invoices.values_list("state").annotate(count=Count("*"))))
