"""Open invoices by status and age, and the amounts that are due."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise

from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from reviews.core import money
from reviews.invoices.models import BEFORE_EXPORT, Invoice, State

OPEN_STATES = (*BEFORE_EXPORT, State.EXPORTED)
AGE_BANDS = tuple(pairwise((None, 1, 3, 7, None)))  # Days in the state: at least, and less than.


@dataclass(frozen=True, slots=True)
class AmountOwed:
    invoices: int = 0
    amount: Decimal = Decimal(0)


def count_by_age() -> dict[str, list[int]]:
    """For each open state, the count in each of `AGE_BANDS`."""
    bands = {
        f"band_{index}": Count("state", filter=_age_filter(*band)) for index, band in enumerate(AGE_BANDS)
    }
    rows = Invoice.objects.filter(state__in=OPEN_STATES).order_by().values_list("state").annotate(**bands)
    return {state: [0] * len(AGE_BANDS) for state in OPEN_STATES} | {state: counts for state, *counts in rows}


def owed_by_currency(invoices: QuerySet[Invoice]) -> dict[str, AmountOwed]:
    """What is left to pay in each currency. The key is empty for invoices that have no currency yet."""
    rows = (
        invoices.order_by()
        .values_list("currency")
        .annotate(count=Count("pk"), minor=Coalesce(Sum("amount_to_pay_minor"), 0))
    )
    return {currency: AmountOwed(count, money.from_minor(minor, currency)) for currency, count, minor in rows}


def _age_filter(from_days: int | None, under_days: int | None) -> Q:
    now = timezone.now()
    old_enough = Q(state_since__lte=now - timedelta(days=from_days)) if from_days else Q()
    return old_enough & (Q(state_since__gt=now - timedelta(days=under_days)) if under_days else Q())
