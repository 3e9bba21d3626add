"""Dashboard counts that link to their invoices, and the lengths of their bars in percent."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.urls import reverse

_MIN_BAR_PERCENT = 1.0  # Keeps a very small count visible.


@dataclass(frozen=True, slots=True)
class LinkedCount:
    label: str
    count: int
    url: str


@dataclass(frozen=True, slots=True)
class ChartBar:
    figure: LinkedCount
    length: float


def linked_count(label: str, count: int, **filters: object) -> LinkedCount:
    """`filters` are those of the invoice list, which must then show exactly `count` invoices."""
    query = {name: str(value) for name, value in filters.items() if value is not None}
    return LinkedCount(label, count, reverse("invoices", query=query))


def scale_bars(figures: Iterable[LinkedCount]) -> list[ChartBar]:
    """Scale the bars to the largest count. Returns no bars if every count is zero."""
    figures = list(figures)
    largest = max((each.count for each in figures), default=0)
    return [ChartBar(each, bar_length(each.count, largest)) for each in figures] if largest else []


def bar_length(value: float, largest: float) -> float:
    return max(round(100 * value / largest, 2), _MIN_BAR_PERCENT) if value else 0.0
