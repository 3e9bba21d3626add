"""Making, using and losing a token."""

from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone
from lxml import html

from reviews.accounts.models import ApiToken, User
from reviews.accounts.services import api_tokens, users
from reviews.audit.models import Event
from reviews.core.errors import RefusedError
from tests.api.calls import Program, make_token, ok, refusal
from tests.support.pages import said, signed_in, text, url
from tests.support.people import make_user


def test_a_token_is_shown_once_stored_nowhere_and_named_in_the_trail(reviewer):
    client, form = signed_in(reviewer), {"name": "ERP <b>", "days": 30, "scopes": ["suppliers:write"]}
    assert "invoices:approve" not in text(client.get(url("add_api_token")))
    (secret,) = html.fromstring(client.post(url("add_api_token"), form).content).xpath(
        "//*[@id='secret']/@value"
    )
    assert "with that name already" in text(client.post(url("add_api_token"), form))  # As on a reload.
    assert "never used" in text(client.get(url("api_tokens")))

    headers = {"Authorization": f"Bearer {secret}"}
    supplier = ok(Client().post("/api/v1/suppliers", {"name": "Acme"}, "application/json", headers=headers))

    listed = text(client.get(url("api_tokens")))
    assert "last used" in listed
    assert secret[4:-4] not in f"{listed}{ApiToken.objects.values()[0]}{list(Event.objects.values())}"
    assert "Through the API token “ERP <b>”" in text(client.get(url("supplier", supplier["id"])))
    client.post(url("block_supplier", supplier["id"]), {"note": "On a page."})
    assert "api_token" not in Event.objects.get(action="block_supplier").data
    assert "created an API token" in text(signed_in("auditor").get(url("audit")))


def test_only_its_owner_or_an_admin_revokes_a_token(db):
    for person in ("reviewer", "admin"):
        program = Program("reviewer", name=f"For the {person}")
        assert program.token.name not in text(signed_in("manager").get(url("api_tokens")))
        assert program.token.name in text(signed_in("admin").get(url("all_api_tokens")))
        assert (
            "needs the admin role"
            in said(signed_in("auditor").post(url("revoke_api_token", program.token)))[0]
        )
        ok(program.get("/orders"))
        signed_in(person).post(url("revoke_api_token", program.token))
        assert refusal(program.get("/orders")) == "401 unauthenticated"
        assert Event.objects.filter(action="revoke_api_token").last().actor.username == person


def test_a_token_expires_and_dies_for_good_with_its_owners_role_or_account(admin):
    sam = make_user("sam", "reviewer", "manager")
    reading, approving = Program(sam, ["orders:read"]), Program(sam, ["orders:read", "invoices:approve"])

    def alive():
        return [program.get("/orders").status_code == 200 for program in (reading, approving)]

    with time_machine.travel(timezone.now() + timedelta(days=30, seconds=1)):
        assert alive() == [False, False]
    for column in ("is_active", "is_reviewer is_manager"):  # Even if changed behind the service's back.
        User.objects.filter(pk=sam.pk).update(**dict.fromkeys(column.split(), False))
        assert alive() == [False, False]
        sam.save()
    for column, expected in (("is_manager", [True, False]), ("is_active", [False, False])):
        for value in (False, True):
            users.save_user(user_id=sam.pk, values={column: value}, actor=admin)
            assert alive() == expected


def test_a_token_cannot_exceed_its_owners_roles_or_the_limits(auditor):
    for changes in ({"scopes": ["invoices:upload"]}, {"scopes": []}, {"days": 366}, {"name": " "}):
        with pytest.raises(RefusedError):
            api_tokens.create(**{"name": "A", "scopes": ["orders:read"], "days": 1} | changes, actor=auditor)
    for _ in range(api_tokens.MAX_LIVE_TOKENS):
        make_token(auditor)
    with pytest.raises(RefusedError, match="at most 20"):
        make_token(auditor)
