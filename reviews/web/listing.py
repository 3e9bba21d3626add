"""The invoice list's counts and rows, each fetched in the way that stays quick however many there are."""

from functools import cached_property

from django.db.models import Case, Count, When

from reviews.derived import tallies
from reviews.models import Invoice
from reviews.web.forms.search import InvoiceFilterForm

MOST_SORTED = 5000  # Of more rows than this, a page is found sooner along the index of their order.


class Listing:
    """The same invoices as the form's, for a paginator."""

    def __init__(self, form: InvoiceFilterForm) -> None:
        self.form = form

    @cached_property
    def counts(self) -> dict[str, int] | None:
        """By state, whichever one is chosen. None if a search matches too many to count."""
        form = self.form
        if not form.is_valid():
            return {}
        if form.matches and not form.matches.are_few:
            return None
        if form.is_tallied:
            counted = tallies.INVOICES.count("state", period=form.period, where=form.outcome)
            return {state: count for (state,), count in counted.items()}
        invoices = Invoice.objects.filter(form.filtered, form.searched)
        return dict(invoices.order_by().values_list("state").annotate(Count("pk")))

    def count(self) -> int:
        return sum((self.counts or {}).get(state, 0) for state in self.form.states)

    def __getitem__(self, rows: slice) -> list[Invoice]:
        ids = self._ids(rows.start, rows.stop)
        found = Invoice.objects.for_lists().in_bulk(ids)
        return [found[pk] for pk in ids]

    def _ids(self, start: int, stop: int) -> list[int]:
        """Those with no value to sort by come last, and apart, as no index suits both databases for that."""
        if start >= stop:
            return []
        form = self.form
        column, sign = form.order
        if self._are_many():  # Inside a CASE, the filters offer the planner no index to prefer.
            condition = form.in_state & form.filtered & form.searched
            invoices = Invoice.objects.filter(Case(When(condition, then=True), default=False))
        else:
            invoices = form.invoices()
        ordered = invoices.order_by(sign + column, f"{sign}pk").values_list("pk", flat=True)
        if column == "pk" or not Invoice._meta.get_field(column).null:
            return list(ordered[start:stop])
        valued = ordered.filter(**{f"{column}__isnull": False})
        ids = list(valued[start:stop])
        if len(ids) < stop - start:
            before = start + len(ids) if ids else valued.count()
            ids += ordered.filter(**{column: None})[max(start - before, 0) : stop - before]
        return ids

    def _are_many(self) -> bool:
        if self.counts is not None:
            return self.count() > MOST_SORTED
        return (
            Invoice.objects.filter(self.form.filtered, self.form.in_state).order_by()[MOST_SORTED:].exists()
        )
