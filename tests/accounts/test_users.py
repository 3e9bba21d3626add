"""Creating and editing users, and who may change settings."""

import pytest

from reviews.accounts.models import User
from reviews.accounts.services import users
from reviews.audit.models import Event
from reviews.companies.models import Company
from reviews.companies.services import save_company
from reviews.core.errors import NotPermittedError, RefusedError
from reviews.suppliers.services import suppliers
from tests.support.bills import SELLER
from tests.support.people import PASSWORD, the

pytestmark = pytest.mark.django_db


def set_up(**policy):
    return users.create_first_admin(
        company={"name": "Acme", **policy}, admin={"username": "ada"}, password=PASSWORD
    )


def test_the_first_run_happens_once_and_keeps_the_password_out_of_the_trail():
    assert users.setup_token()
    first = set_up()
    assert (first.roles, first.check_password(PASSWORD), Company.load().name) == (["admin"], True, "Acme")
    assert users.setup_token() is None
    assert Event.objects.get(action="add_user").changes["password"] == [None, "(hidden)"]
    with pytest.raises(RefusedError, match="already"):
        set_up()


def test_the_first_admin_of_a_small_team_has_every_working_role():
    assert set_up(small_team=True).roles == ["reviewer", "manager", "payer", "admin"]


@pytest.mark.parametrize("change", [{"is_admin": False}, {"is_active": False}])
def test_the_last_admin_stays(admin, change):
    with pytest.raises(RefusedError, match="always be an active admin"):
        users.save_user(values=change, user_id=admin.pk, actor=admin)
    assert list(User.objects.holding("admin")) == [admin]


def test_user_names_differ_by_more_than_case(admin):
    with pytest.raises(RefusedError, match="user name"):
        users.save_user(values={"username": "ADMIN"}, actor=admin)


@pytest.mark.parametrize("role", ["reviewer", "manager", "payer", "auditor"])
def test_only_admins_change_people_and_policies(role):
    person = the(role)
    with pytest.raises(NotPermittedError):
        users.save_user(values={"is_admin": True}, user_id=person.pk, actor=person)
    with pytest.raises(NotPermittedError):
        save_company(values={"small_team": True}, actor=person)


def test_a_change_of_policy_is_recorded_with_both_values(admin):
    save_company(values={"small_team": True, "fail_days": 30}, actor=admin)
    assert Event.objects.last().changes == {"small_team": [False, True]}


@pytest.mark.parametrize(
    "values", [{"name": " "}, {"name": "northwind paper"}, {"name": "Other", "tax_id": SELLER.tax_id.lower()}]
)
def test_a_supplier_has_a_name_and_is_on_file_once(supplier, reviewer, values):
    with pytest.raises(RefusedError):
        suppliers.save(values=values, actor=reviewer)
