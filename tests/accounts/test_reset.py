"""Resetting a forgotten password by mail."""

from datetime import timedelta

import pytest
from django.test import Client

from reviews.accounts.models import User
from reviews.accounts.services import api_tokens, users
from reviews.audit.models import Event
from reviews.notifications.models import Delivery
from tests.accounts.steps import actions, give_second_factor, is_signed_in, mailed_links, sign_in
from tests.support.pages import signed_in, text, url
from tests.support.people import make_user

NEW = "another-horse-7"


def ask(name, **options):
    return text(Client().post(url("forgotten_password"), {"name": name}, follow=True, **options))


def use(link, password=NEW):
    values = {"link": link, "new_password1": password, "new_password2": password}
    return text(Client().post(url("new_password"), values, follow=True))


def test_a_link_works_once_ends_sessions_and_lock_out_and_is_kept_nowhere(
    mail_server, reviewer, settings, caplog
):
    settings.SITE_URL, session = "https://invoices.example.com", signed_in(reviewer)
    for _ in range(5):
        sign_in("reviewer", "wrong")
    ask("Reviewer@example.com", headers={"Host": "localhost"})
    (link,) = mailed_links(mail_server)
    assert link.startswith("https://invoices.example.com/login/reset/#")
    assert "too common" in use(link, "password")
    assert "has been changed" in use(link)
    assert "has been used already" in use(link, "a-third-horse-5")
    assert (is_signed_in(session), is_signed_in(sign_in("reviewer", NEW).client)) == (False, True)
    assert link[-20:] not in str([*Delivery.objects.values(), *Event.objects.values(), caplog.text])
    assert actions(reviewer) == ["lock_out", "request_password_reset", "reset_password"]


def test_a_link_that_is_old_or_damaged_is_refused(mail_server, reviewer, admin, clock):
    ask("reviewer")
    (link,) = mailed_links(mail_server)
    for damaged in (link[:-1], link.replace(f"#{reviewer.pk}.", f"#{admin.pk}."), "#" + "9" * 30, "é.é-é"):
        assert "has expired" in use(damaged)
    clock.shift(timedelta(minutes=61))
    assert "has expired" in use(link)


def test_a_link_sent_to_a_former_address_is_refused(mail_server, reviewer):
    ask("reviewer")
    User.objects.filter(pk=reviewer.pk).update(email="new@example.com")
    assert "has expired" in use(*mailed_links(mail_server))


def test_every_name_gets_the_same_answer_and_a_person_three_mails_an_hour(mail_server, reviewer):
    make_user("gone", "payer", is_active=False)
    make_user("ines", "payer", sso_issuer="https://login.example.com", sso_subject="1")
    (answer,) = {ask(name) for name in ["nobody", "gone", "ines", *["reviewer"] * 17]}
    assert "a link is on its way" in answer
    assert list(Delivery.objects.values_list("recipient", flat=True)) == [reviewer.email] * 3
    assert "Too many links" in ask("admin")


def test_a_reset_does_not_get_round_the_second_factor(mail_server, reviewer):
    give_second_factor(reviewer)
    ask("reviewer")
    use(*mailed_links(mail_server))
    response = sign_in("reviewer", NEW)
    assert (response.url, is_signed_in(response.client)) == (url("enter_code"), False)


def token_of(person):
    return api_tokens.create(name="ERP", scopes=["orders:read"], days=30, actor=person)


@pytest.mark.parametrize("by", ["reviewer", "admin", None])
def test_a_reset_revokes_the_persons_tokens_and_nobody_elses(mail_server, reviewer, admin, by):
    theirs, another = token_of(reviewer), token_of(admin)
    if by == "reviewer":
        ask("reviewer")
        use(*mailed_links(mail_server))
    elif by == "admin":
        users.save_user(user_id=reviewer.pk, values={}, password=NEW, actor=admin)
    else:
        users.change_password(user_id=reviewer.pk, password=NEW, actor=None)
    assert (api_tokens.authenticate(theirs), api_tokens.authenticate(another).owner) == (None, admin)
    event = Event.objects.get(action="revoke_api_token")
    assert (event.content["actor"], event.note) == (by, "The owner's password was reset.")


def test_tokens_outlast_a_change_of_ones_own_password_or_details(reviewer, admin):
    secret = token_of(reviewer)
    users.change_password(user_id=reviewer.pk, password=NEW, actor=reviewer)
    users.save_user(user_id=reviewer.pk, values={"first_name": "Ren"}, actor=admin)
    assert api_tokens.authenticate(secret).owner == reviewer


def test_without_a_mail_server_the_page_says_whom_to_ask(reviewer):
    assert "No mail server is set up" in ask("reviewer")
    assert actions(reviewer) == []
