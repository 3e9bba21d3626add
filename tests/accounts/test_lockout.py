"""Passwords, lock-out and sessions."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.contrib.sessions.models import Session
from django.db import connection

from reviews import tasks
from reviews.accounts.models import AttemptCount
from reviews.accounts.services import lockouts, users
from reviews.accounts.services.attempt_limits import AttemptLimit
from reviews.audit.models import Event
from tests.accounts.steps import actions, is_signed_in, sign_in
from tests.support.pages import signed_in, text, url
from tests.support.people import PASSWORD, the

LOCKED = "signing in is locked. Try again in 15 minutes"


def lock_out(username):
    return [text(sign_in(username, "wrong")) for _ in range(5)]


@pytest.mark.parametrize(("asked", "given"), [("/invoices/?q=a", "/invoices/?q=a"), ("//example.com/", "/")])
def test_a_password_signs_in_at_once_and_leads_only_to_our_own_pages(reviewer, asked, given):
    response = sign_in("reviewer", query_params={"next": asked})
    assert (response.url, is_signed_in(response.client)) == (given, True)


def test_five_failures_in_any_spelling_and_from_anywhere_lock_a_name_for_a_while(reviewer, clock):
    for number, name in enumerate(["reviewer", "REVIEWER", " Reviewer ", "ｒeviewer", "revieweR"]):
        response = sign_in(name, "wrong", REMOTE_ADDR=f"192.0.2.{number}")
    assert LOCKED in text(response)
    assert LOCKED in text(sign_in("reviewer"))
    clock.shift(timedelta(minutes=14))
    assert "Try again in 1 minute," in text(sign_in("reviewer", "wrong"))
    clock.shift(timedelta(minutes=1))
    assert is_signed_in(sign_in("reviewer").client)
    assert actions(reviewer) == ["lock_out"]


def test_a_name_that_nobody_has_gets_the_same_answers_and_is_not_stored(reviewer):
    assert lock_out("reviewer") == lock_out("nobody")
    assert "nobody" not in str([*AttemptCount.objects.values(), *Event.objects.values()])


def test_signing_in_clears_earlier_failures(reviewer):
    for _ in range(2):
        for _ in range(4):
            sign_in("reviewer", "wrong")
        assert is_signed_in(sign_in("reviewer").client)


def test_hours_of_failures_make_one_event(reviewer, clock):
    for _ in range(4):
        lock_out("reviewer")
        clock.shift(lockouts.COOL_OFF)
    assert actions(reviewer) == ["lock_out"]


def test_concurrent_guesses_keep_to_the_limit_and_right_passwords_all_pass(transactional_db):
    def attempt(password):
        try:
            return sign_in("reviewer", password)
        finally:
            connection.close()

    the("reviewer")
    with ThreadPoolExecutor(8) as threads:
        assert {response.status_code for response in threads.map(attempt, [PASSWORD] * 8)} == {302}
        answers = [text(response) for response in threads.map(attempt, ["wrong"] * 16)]
    assert sum(LOCKED not in answer for answer in answers) == 4


def test_an_admin_sees_a_lock_out_and_lifts_it(reviewer, admin):
    lock_out("reviewer")
    assert "Locked out" in text(signed_in(admin).get(url("people")))
    signed_in(admin).post(url("unlock_person", reviewer))
    assert is_signed_in(sign_in("reviewer").client)
    assert actions(reviewer) == ["lock_out", "unlock_user"]


@pytest.mark.parametrize(
    ("peer", "forwarded", "locked"),
    [
        ("192.0.2.1", "198.51.100.{}", "192.0.2.1"),
        ("10.0.0.5", "198.51.100.{}, 192.0.2.1", "192.0.2.1"),
        ("::ffff:10.0.0.5", "192.0.2.1:500{}", "192.0.2.1"),
        ("10.0.0.5", "2001:db8::{}", "2001:db8::/64"),
        ("10.0.0.5", "nonsense {}", "10.0.0.5"),
    ],
)
def test_an_address_that_tries_many_names_is_locked(
    reviewer, admin, settings, monkeypatch, peer, forwarded, locked
):
    def origin(number):
        return {"REMOTE_ADDR": peer, "HTTP_X_FORWARDED_FOR": forwarded.format(number)}

    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/24")]
    monkeypatch.setattr(lockouts, "BY_ADDRESS", AttemptLimit(lockouts.BY_ADDRESS.kind, 3, lockouts.COOL_OFF))
    for number in range(3):
        sign_in(f"name{number}", "wrong", **origin(number))
    assert LOCKED in text(sign_in("reviewer", **origin(9)))
    assert is_signed_in(sign_in("reviewer", REMOTE_ADDR="10.0.0.5", HTTP_X_FORWARDED_FOR="192.0.2.2").client)
    assert locked in text(signed_in(admin).get(url("sign_in_settings")))
    signed_in(admin).post(url("unlock_addresses"))
    assert is_signed_in(sign_in("reviewer", **origin(9)).client)


def test_guessing_the_password_from_an_open_session_locks_out_too(reviewer):
    client, new = signed_in(reviewer), "another-horse-7"
    for _ in range(5):
        response = client.post(
            url("password"), {"old_password": "x", "new_password1": new, "new_password2": new}
        )
    assert LOCKED in text(response)


def test_a_session_ends_after_twelve_hours_and_is_cleared(reviewer, clock):
    client = sign_in("reviewer").client
    sign_in("nobody", "wrong")
    clock.shift(timedelta(hours=11))
    client.get(url("add_second_factor"))  # Writes to the session.
    tasks.clear_expired()
    assert is_signed_in(client)
    clock.shift(timedelta(hours=1, seconds=1))
    assert not is_signed_in(client)
    tasks.clear_expired()
    assert (Session.objects.count(), AttemptCount.objects.count()) == (0, 0)


def test_a_session_does_not_come_back_with_a_reactivated_account(reviewer, admin):
    client = signed_in(reviewer)
    for is_active in (False, True):
        users.save_user(user_id=reviewer.pk, values={"is_active": is_active}, actor=admin)
    assert not is_signed_in(client)
