"""Authenticator apps and recovery codes."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test import Client
from lxml import html

from reviews.accounts.rules import one_time_codes
from reviews.accounts.services import users
from reviews.audit.models import Event
from tests.accounts.steps import SECRET, actions, code, enter_code, give_second_factor, is_signed_in, sign_in
from tests.support.pages import signed_in, text, url
from tests.support.people import PASSWORD

pytestmark = pytest.mark.usefixtures("clock")


def set_up(client, password=PASSWORD):
    page = html.fromstring(client.get(url("add_second_factor")).content)
    secret = page.get_element_by_id("key").text.replace(" ", "")
    return secret, client.post(url("add_second_factor"), {"code": code(secret), "password": password})


def shown_codes(response):
    return html.fromstring(response.content).xpath("//li/code/text()")


def passes(username, typed):
    return is_signed_in(enter_code(sign_in(username).client, typed).client)


def test_codes_agree_with_the_example_in_rfc_6238():
    assert (
        one_time_codes.matching_step("081 804", secret=SECRET, now=datetime.fromtimestamp(1111111109, UTC))
        == 0x23523EC
    )


def test_setting_up_takes_the_password_ends_other_sessions_and_stores_nothing_readable(reviewer):
    client, other = signed_in(reviewer), signed_in(reviewer)
    assert "not your password" in text(set_up(client, "wrong")[1])
    pending = str(client.session.items())
    assert "code is wrong" in text(client.post(url("add_second_factor"), {"code": "1", "password": PASSWORD}))
    secret, response = set_up(client)
    assert (len(shown_codes(response)), is_signed_in(client), is_signed_in(other)) == (10, True, False)
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM reviews_secondfactor")
        stored = pending + str([*cursor.fetchall(), *Event.objects.values()])
    assert not any(hidden in stored for hidden in [secret, *shown_codes(response)])
    assert not passes("reviewer", code(secret))
    assert actions(reviewer) == ["add_second_factor"]


def test_a_password_alone_is_not_enough_and_a_code_works_once(reviewer):
    give_second_factor(reviewer)
    response = sign_in("reviewer", query_params={"next": "/invoices/"})
    assert (response.url, is_signed_in(response.client)) == (url("enter_code"), False)
    assert not is_signed_in(enter_code(Client(), code()).client)
    assert enter_code(response.client, code()).url == "/invoices/"
    assert [passes("reviewer", typed) for typed in (code(), code(steps_ahead=2), "é٣")] == [False] * 3
    assert passes("reviewer", code(steps_ahead=1))


def test_wrong_codes_lock_out_although_the_password_is_right_each_time(reviewer):
    give_second_factor(reviewer)
    waiting = sign_in("reviewer").client
    for _ in range(5):
        enter_code(sign_in("reviewer").client, "no")
    assert "locked" in text(enter_code(waiting, code()))
    assert not is_signed_in(waiting)


def test_a_half_finished_sign_in_ends_with_time_or_a_new_password(reviewer, clock):
    give_second_factor(reviewer)
    slow = sign_in("reviewer").client
    clock.shift(timedelta(minutes=6))
    assert not is_signed_in(enter_code(slow, code()).client)
    overtaken = sign_in("reviewer").client
    users.change_password(user_id=reviewer.pk, password="another-horse-7", actor=None)
    assert not is_signed_in(enter_code(overtaken, code()).client)


def test_a_recovery_code_works_once_and_until_new_ones_are_made(reviewer):
    first, second, *_ = give_second_factor(reviewer)
    assert [passes("reviewer", first.upper()), passes("reviewer", first)] == [True, False]
    renewed = shown_codes(signed_in(reviewer).post(url("renew_recovery_codes"), {"password": PASSWORD}))
    assert [passes("reviewer", second), passes("reviewer", renewed[0])] == [False, True]
    assert actions(reviewer)[1:] == ["use_recovery_code", "renew_recovery_codes", "use_recovery_code"]


def test_under_another_secret_key_only_recovery_codes_work(reviewer, settings):
    issued = give_second_factor(reviewer)
    settings.SECRET_KEY = "another"
    assert [passes("reviewer", code()), passes("reviewer", issued[0])] == [False, True]


def test_a_company_can_require_a_second_factor(reviewer, admin):
    client = signed_in(reviewer)
    signed_in(admin).post(url("sign_in_settings"), {"second_factor_required": "on"})
    assert client.get(url("invoices")).url == client.post(url("upload")).url == url("add_second_factor")
    set_up(client)
    assert is_signed_in(client)
    client.post(url("remove_own_second_factor"), {"password": "wrong"})
    assert is_signed_in(client)
    client.post(url("remove_own_second_factor"), {"password": PASSWORD})
    assert client.get(url("invoices")).url == url("add_second_factor")
    assert client.post(url("logout")).url == url("login")


def test_an_admin_removes_a_lost_second_factor_but_not_their_own_without_a_password(reviewer, admin):
    for person in (reviewer, admin):
        give_second_factor(person)
    phone = signed_in(reviewer)
    for person in (reviewer, admin):
        signed_in(admin).post(url("remove_second_factor", person))
    assert [is_signed_in(each) for each in (phone, sign_in("reviewer").client, sign_in("admin").client)] == [
        False,
        True,
        False,
    ]
    assert Event.objects.get(action="remove_second_factor").actor == admin
