"""Which pairs of invoices are likely duplicates, and how their differences are marked."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from reviews.checks.rules.comparison import compare
from reviews.checks.rules.duplicates import InvoiceIdentity, Likeness, match_duplicates

DAY = date(2026, 3, 14)


def entry(number, *, days=0, total=120, **changes):
    return InvoiceIdentity(
        "Acme", number, DAY + timedelta(days), "EUR", Decimal(total), **{"invoice_id": 1, **changes}
    )


def likenesses(ours, *others):
    return [match.likeness for match in match_duplicates(ours, others)]


@pytest.mark.parametrize("days", [0, 40])
@pytest.mark.parametrize(
    "number",
    [
        "01047",
        "1047",
        "INV-1047",
        "INV/01047",
        "INV01047",
        "INV-01407",
        "INV-O1O47",
        "INV-01047A",
        "2026-1047",
    ],
)
def test_a_number_that_is_written_another_way_is_a_likely_duplicate(number, days):
    assert likenesses(entry(number, days=days), entry("INV-01047")) == [Likeness.SIMILAR_NUMBER]


@pytest.mark.parametrize(
    ("ours", "likeness"),
    [
        (entry("inv -01047", days=300), Likeness.SAME_DETAILS),
        (entry("INV-01047", total=100, days=30), Likeness.OTHER_TOTAL),
        (entry("1047", total=100), Likeness.OTHER_TOTAL),
        (entry("INV-01847"), Likeness.SIMILAR_NUMBER),
        (entry("26/3/88"), Likeness.OTHER_NUMBER),
    ],
)
def test_each_other_pattern_has_its_grade(ours, likeness):
    assert likenesses(ours, entry("INV-01047")) == [likeness]


def test_another_supplier_counts_only_with_the_same_number_date_and_total():
    theirs = entry("1001", same_supplier=False)
    assert likenesses(entry("1001"), theirs) == [Likeness.OTHER_SUPPLIER]
    assert likenesses(entry("1001", days=1), theirs) == likenesses(entry("1001", total=9), theirs) == []


@pytest.mark.parametrize(
    ("numbers", "days"),
    [
        ([f"R-{1000 + n}" for n in range(40)], 7),
        ([f"R-{1000 + n}" for n in range(40)], 0),
        ([f"R-{1000 + 3 * n}" for n in range(12)], 30),
        (["JAN-2026", "FEB-2026", "MAR-2026"], 30),
        (["1001A", "1001B", "1001C"], 30),
        ([f"2026-{month:02}" for month in range(1, 13)], 30),
    ],
)
def test_rent_batches_and_instalments_of_one_total_raise_no_alarm(numbers, days):
    series = [entry(number, days=days * index) for index, number in enumerate(numbers)]
    assert [likenesses(ours, *series[:index]) for index, ours in enumerate(series)] == [[]] * len(series)


@pytest.mark.parametrize("number", ["R-1320", "R-1203"])
def test_swapped_digits_are_caught_among_rent_because_they_break_its_series(number):
    rent = [entry(f"R-{1228 + month}", days=30 * month) for month in range(5)]
    assert likenesses(entry(number, days=130), *rent) == [Likeness.SIMILAR_NUMBER]


def test_a_numbering_that_restarts_each_year_raises_no_alarm():
    assert likenesses(entry("001", days=365, total=99), entry("001")) == []


def test_a_finding_has_one_key_from_either_side_until_a_fact_changes():
    def key(ours, theirs):
        return match_duplicates(ours, [theirs])[0].finding.key

    one, other = entry("1047"), entry("1047A", invoice_id=2)
    assert key(one, other) == key(other, one) != key(entry("1047", days=1), other)


def test_only_the_characters_that_differ_are_marked():
    row = compare("Number", "INV-1047A", "INV-1047")
    assert [(span.text, span.differs) for span in row.ours] == [("INV-1047", False), ("A", True)]
    assert not compare("Number", "7", "7").differs
