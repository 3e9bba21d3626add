"""The error rate in spot checks, and the preview of other thresholds."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.audit.models import Event
from reviews.companies.models import Company
from reviews.invoices.fields import KEY_FIELDS
from reviews.invoices.models import Route
from reviews.reporting.rules import wilson_interval
from reviews.reporting.selectors import threshold_preview
from reviews.reporting.views import panels
from reviews.reviewing.services import review
from tests.support.invoices import correct, screened, submit
from tests.support.people import set_policy, the

PAGE = "/settings/reading/"
NUMBERS = {"key_confidence": 30, "payment_confidence": 80, "spot_check_percent": 0}


@pytest.fixture
def history(db):
    """A doubtful value has a confidence of 40%."""
    rejected = screened(unsure=["total"])
    review.reject(invoice_id=rejected.pk, revision=rejected.revision, actor=the("reviewer"), note="Not ours.")
    return {
        "corrected": submit(correct(screened(unsure=["invoice_number"]), invoice_number="FIXED-1")),
        "unchanged": submit(correct(screened(unsure=["total"]), confirm=["total"])),
        "rejected": rejected,
        "unexamined": screened(unsure=["kind"]),
        "doubtful_payment": screened(unsure=["due_date"]),
        "lacked_an_order": submit(
            correct(screened(unsure=["total"], po_number=None), po_number="PO-9", confirm=["total"])
        ),
        "straight": screened(),
    }


def preview(**changes):
    return threshold_preview.preview(current=Company.load(), proposed=Company(**NUMBERS | changes))


@pytest.mark.parametrize(
    ("found", "sample", "low", "high"),
    [(0, 0, 0, 1), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718), (81, 263, 0.2553, 0.3662), (5, 5, 0.5655, 1)],
)
def test_the_interval_is_wilsons(found, sample, low, high):
    interval = wilson_interval(found, sample)
    assert (interval.low, interval.high) == pytest.approx((low, high), abs=0.00005)


def test_few_spot_checks_give_an_interval_and_no_rate(client, auditor, monkeypatch):
    set_policy(spot_check_percent=100)
    for changes in ({}, {}, {}, {"invoice_number": "FIXED-1"}):
        submit(correct(screened(), confirm=KEY_FIELDS, **changes))
    screened()  # A spot check that is not reviewed yet does not count.
    client.force_login(auditor)
    few = client.get("/dashboard/").text
    monkeypatch.setattr(panels, "FEW_SPOT_CHECKS", 4)

    assert all(words in few for words in ("1 of 4", "too few to give a rate", "between 4.6% and 70%"))
    assert "25%</span><span>of 4 spot checks" in client.get("/dashboard/").text


@pytest.mark.parametrize(("percent", "words"), [(0, "Spot checks are off"), (2, "Not measured yet")])
def test_no_spot_checks_are_not_shown_as_no_errors(client, auditor, percent, words):
    set_policy(spot_check_percent=percent)
    screened()
    client.force_login(auditor)
    assert words in client.get("/dashboard/").text


def test_a_lower_threshold_frees_only_the_invoices_that_it_alone_had_stopped(history):
    found = preview()
    expected = {history[name].pk: name for name in threshold_preview.ReviewOutcome}
    assert {past.invoice_id: past.outcome for past in found.freed} == expected
    assert (found.sample_size, found.current.skipped, found.more_skipped, found.held) == (7, 1, 4, ())


def test_the_payment_threshold_is_replayed_by_itself(history):
    freed = preview(key_confidence=90, payment_confidence=40).freed
    assert [past.invoice_id for past in freed] == [history["doubtful_payment"].pk]


def test_a_higher_threshold_holds_what_screening_would_then_hold(db):
    set_policy(key_confidence=40)
    passed = screened(unsure=["total"])
    found = preview(key_confidence=41)
    set_policy(key_confidence=41)

    assert ([past.invoice_id for past in found.held], found.more_skipped) == ([passed.pk], -1)
    assert (passed.route, screened(unsure=["total"]).route) == (Route.STRAIGHT, Route.REVIEW)


def test_past_spot_checks_count_as_able_to_skip_review(db):
    set_policy(spot_check_percent=50)
    routes = [screened().route for _ in range(4)]
    found = preview(key_confidence=90)
    assert (found.current.spot_checked, found.more_skipped) == (routes.count(Route.SPOT_CHECK), 2)


def test_only_the_latest_invoices_are_replayed(history, monkeypatch):
    monkeypatch.setattr(threshold_preview, "SAMPLE_SIZE", 2)
    assert (preview().sample_size, preview().freed) == (2, ())


def test_a_preview_saves_nothing_and_each_figure_links_to_its_invoices(client, history, auditor):
    client.force_login(auditor)
    response = client.get(PAGE, NUMBERS, headers={"HX-Request": "true", "HX-Target": "effect"})
    move = response.context["changes"]["freed"]

    assert "4 more" in response.text
    assert "<html" not in response.text
    assert Company.load().key_confidence == 90
    assert len(client.get(move.total.url).context["invoices"]) == move.total.count
    for name, figure in move.by_outcome.items():
        assert [invoice for invoice, _ in client.get(figure.url).context["invoices"]] == [history[name]]


def test_queries_do_not_grow_with_the_invoices(client, history, admin, django_assert_num_queries):
    client.force_login(admin)
    with CaptureQueriesContext(connection) as few:
        client.get(f"{PAGE}invoices/", NUMBERS)
    expected = len(few)
    for _ in range(3):
        screened(unsure=["total"])
    with django_assert_num_queries(expected):
        client.get(f"{PAGE}invoices/", NUMBERS)


def test_an_admin_saves_the_numbers_and_the_change_is_recorded(client, admin):
    client.force_login(admin)
    assert client.post(PAGE, NUMBERS).status_code == 302
    assert Event.objects.last().changes == {"key_confidence": [90, 30]}


@pytest.mark.parametrize("value", ["101", "-1", "", "9.5", "many"])
def test_a_number_that_is_no_percentage_is_neither_previewed_nor_saved(client, admin, value):
    client.force_login(admin)
    numbers = NUMBERS | {"key_confidence": value}
    assert "whole numbers from 0 to 100" in client.get(PAGE, numbers).text
    assert "key_confidence" in client.post(PAGE, numbers).context["form"].errors
    assert Company.load().key_confidence == 90


def test_an_auditor_may_look_and_a_reviewer_may_not(client, auditor, reviewer):
    client.force_login(auditor)
    assert (client.get(PAGE).status_code, client.post(PAGE, NUMBERS).status_code) == (200, 403)
    client.force_login(reviewer)
    assert (client.get(PAGE).status_code, client.get(f"{PAGE}invoices/").status_code) == (403, 403)
