"""Uploads that race on PostgreSQL, with a control that removes the lock."""

import pytest

from reviews.audit.models import Event
from reviews.intake.services import idempotency
from reviews.invoices.models import Invoice
from tests.api.calls import Program, ok, refusal
from tests.invoices.test_races import at_once, both_pause_after


@pytest.fixture
def db(postgresql_db):
    pass


def test_two_uploads_under_one_key_make_one_invoice_and_the_feed_misses_nothing(db):
    one, other, auditor = Program("reviewer"), Program("reviewer"), Program("auditor")
    with both_pause_after(idempotency, "_earlier_result", locked=True):
        same = at_once(lambda: one.upload(b"a", "same"), lambda: other.upload(b"a", "same"))
    with both_pause_after(idempotency, "_earlier_result", locked=True):
        unlike = at_once(lambda: one.upload(b"b", "unlike"), lambda: other.upload(b"c", "unlike"))

    assert ok(same[0]) == ok(same[1])
    assert [refusal(response) for response in unlike if response.status_code != 201] == ["409 key_reused"]
    assert Invoice.objects.count() == 2

    followed, query = [], {}

    def follow():
        page = ok(auditor.get("/events", **query))
        followed.extend(event["number"] for event in page["items"])
        query["cursor"] = page["next_cursor"]

    def eight_times(act):
        return lambda: [act() for _ in range(8)]

    at_once(*map(eight_times, (follow, lambda: one.upload(b"d"), lambda: other.upload(b"e"))))
    follow()
    assert followed == list(Event.objects.values_list("number", flat=True))
    assert Invoice.objects.count() == 18


def test_without_the_lock_both_find_the_key_unused_and_one_crashes(db):
    one, other = Program("reviewer"), Program("reviewer")
    with both_pause_after(idempotency, "_earlier_result", locked=False):
        responses = at_once(lambda: one.upload(b"a", "same"), lambda: other.upload(b"a", "same"))
    assert sorted(response.status_code for response in responses) == [201, 500]
