"""Dashboard counts that link to their invoices, bar lengths in percent, and number formats."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.urls import reverse

_MIN_BAR_PERCENT = 1.0  # Keeps a very small count visible.
_UNITS = ((86_400, "d"), (3_600, "h"), (60, "min"), (1, "s"))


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


def format_percent(share: float) -> str:
    """With a decimal where it matters, and never rounded to 0% or 100%."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    places = 0 if 0.1 <= share <= 0.99 else 1
    return f"{100 * share:.{places}f}".removesuffix(".0") + "%"


def format_duration(seconds: float) -> str:
    """To about two digits, as in 0.4 s, 12 min or 2.5 d."""
    if seconds < 0.1:
        return "<0.1 s"
    size, unit = next((each for each in _UNITS if seconds >= each[0]), _UNITS[-1])
    count = seconds / size
    return f"{count:.{1 if count < 10 else 0}f}".removesuffix(".0") + f" {unit}"
