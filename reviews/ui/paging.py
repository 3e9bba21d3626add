"""Pagination of long lists."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

PAGE_SIZE = 50
QUEUE_SIZE = 25  # Users work from the top of a queue, and its rows are slower to render.
_LAST_PAGE = 10**9


class UncountedPaginator(Paginator[Any]):
    """For lists too long to count. It fetches one extra row, and `count` is the number seen so far."""

    is_uncounted = False

    def get_page(self, number: Any) -> Page[Any]:
        try:
            number = min(max(int(number), 1), _LAST_PAGE)
        except (TypeError, ValueError):
            number = 1
        start = (number - 1) * self.per_page
        rows = list(self.object_list[start : start + self.per_page + 1])
        if number > 1 and not rows:
            return self.get_page(1)
        self.count, self.is_uncounted = start + len(rows), len(rows) > self.per_page
        return Page(rows[: self.per_page], number, self)


def paginate(request: HttpRequest, rows: Any, size: int | None = None) -> Page[Any]:
    """`rows` is a queryset, or anything else with a length that can be sliced."""
    return Paginator(rows, size or PAGE_SIZE).get_page(request.GET.get("page"))


def paginate_uncounted(request: HttpRequest, rows: Any) -> Page[Any]:
    return UncountedPaginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
