"""The first-run page, and managing people after it."""

import pytest
from django.test import Client

from reviews.accounts.models import Role, User
from reviews.accounts.services import users
from reviews.audit.models import Event
from reviews.companies.models import Company
from tests.support.pages import form_values, signed_in, text, url
from tests.support.people import PASSWORD

pytestmark = pytest.mark.django_db

ANSWERS = {
    "username": "ada",
    "password": PASSWORD,
    "name": "Harbour Lane Bakery Ltd",
    "tax_id": "GB434031494",
    "currency": "gbp",
    "time_zone": "Europe/London",
}


def test_the_link_creates_the_admin_and_the_company_and_then_stops_working():
    client, link = Client(), url("setup", users.setup_token())

    assert "Get started" in text(client.post(link, ANSWERS, follow=True))

    company = Company.load()
    assert (company.name, company.currency, company.time_zone) == (ANSWERS["name"], "GBP", "Europe/London")
    assert User.objects.get().roles == [Role.ADMIN]
    assert Client().post(link, ANSWERS | {"username": "eve"}).status_code == 404


def test_the_admin_of_a_small_team_can_do_all_the_work():
    Client().post(url("setup", users.setup_token()), ANSWERS | {"small_team": "on"})
    assert User.objects.get().roles == [Role.REVIEWER, Role.MANAGER, Role.PAYER, Role.ADMIN]


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ({"password": "password"}, "too common"),
        ({"currency": "XYZ"}, "currency code"),
        ({"name": ""}, "required"),
    ],
)
def test_a_bad_answer_is_explained_and_creates_nothing(answer, complaint):
    assert complaint in text(Client().post(url("setup", users.setup_token()), ANSWERS | answer))
    assert not User.objects.exists()


def test_an_admin_adds_a_person_who_can_then_sign_in(admin):
    values = {"username": "sam", "password": PASSWORD, "is_manager": "on", "is_active": "on"}
    signed_in(admin).post(url("add_person"), values)

    response = Client().post("/login/", {"username": "sam", "password": PASSWORD}, follow=True)

    assert "Approvals" in text(response)
    event = Event.objects.get(action="add_user")
    assert (event.changes["is_manager"], event.changes["password"]) == ([None, True], [None, "(hidden)"])


def test_editing_a_person_keeps_their_password_and_records_the_old_role(admin, reviewer):
    client = signed_in(admin)
    values = form_values(client.get(url("person", reviewer)), "//form[@id='dialog-form']")
    del values["is_reviewer"]

    client.post(url("person", reviewer), values | {"is_payer": "on"})

    assert User.objects.get(pk=reviewer.pk).check_password(PASSWORD)
    assert Event.objects.last().changes == {"is_payer": [False, True], "is_reviewer": [True, False]}


def test_the_last_admin_cannot_give_up_the_role(admin):
    response = signed_in(admin).post(
        url("person", admin), {"username": "admin", "is_payer": "on", "is_active": "on"}
    )
    assert "always be an active admin" in text(response)
    assert User.objects.get(pk=admin.pk).is_admin


def test_a_person_who_changes_their_password_stays_signed_in(reviewer):
    client, new = signed_in(reviewer), "another-horse-4"
    client.post(url("password"), {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert client.get(url("home")).status_code == 200
    assert User.objects.get(pk=reviewer.pk).check_password(new)


@pytest.mark.parametrize("page", ["renew_recovery_codes", "remove_own_second_factor"])
def test_a_person_with_no_second_factor_is_not_asked_for_a_password_to_change_it(reviewer, page):
    assert signed_in(reviewer).get(url(page))["Location"] == url("account")
