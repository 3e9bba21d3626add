"""Single sign-on, against a provider on loopback."""

import dataclasses
import ssl
from datetime import timedelta
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.utils import timezone

from invoiceflow import signin
from reviews.accounts.models import Role, User
from reviews.accounts.services import api_tokens, users
from reviews.audit.models import Event
from reviews.core.errors import RefusedError
from tests.accounts.steps import is_signed_in, sign_in
from tests.support import identity
from tests.support.identity import CLIENT_ID, SECRET
from tests.support.machine import LOOPBACK, free_port
from tests.support.pages import form_values, signed_in, text, url
from tests.support.people import make_user, set_policy


def start_sso(client):
    """The address to which the provider sends the browser back."""
    target = urlsplit(client.get(url("start_sso"), {"next": "/invoices/"}).url)
    connection = HTTPConnection(target.netloc)
    connection.request("GET", f"{target.path}?{target.query}")
    with connection.getresponse() as reply:
        return reply.headers["Location"]


def sign_in_by_sso():
    client = Client()
    return client.get(start_sso(client))


def ines():
    return User.objects.get(sso_subject="u-1")


def test_roles_follow_the_groups_at_every_sign_in(provider):
    set_policy(second_factor_required=True)
    first = sign_in_by_sso()
    assert (first.url, is_signed_in(first.client), ines().roles) == (
        "/invoices/",
        True,
        ["reviewer", "payer"],
    )
    provider.person["groups"], provider.client_auth = "CN=Board,DC=example", "client_secret_post"
    assert is_signed_in(sign_in_by_sso().client)
    provider.person["groups"] = ["choir"]
    assert "None of your groups gives a role" in text(sign_in_by_sso())
    assert first.client.get(url("home")).url.startswith("/login/")
    assert [event.changes["roles"] for event in Event.objects.filter(action="follow_groups")] == [
        ["", "reviewer, payer"],
        ["reviewer, payer", "manager"],
        ["manager", ""],
    ]


def test_someone_in_no_mapped_group_gets_no_account(provider):
    del provider.person["groups"]
    assert (sign_in_by_sso().status_code, User.objects.count()) == (403, 1)


def test_groups_may_be_nested_and_come_from_userinfo(provider, settings):
    settings.OIDC = dataclasses.replace(settings.OIDC, groups_claim="realm_access.roles")
    provider.token = {"realm_access": {"roles": []}}
    provider.userinfo = {"realm_access": {"roles": ["CN=Board,DC=example", {}]}}
    sign_in_by_sso()
    assert ines().roles == ["manager"]
    provider.userinfo["sub"] = "u-2"
    assert "described another person" in text(sign_in_by_sso())


def test_a_name_an_email_or_another_issuers_subject_takes_over_no_account(provider, admin):
    User.objects.create(username="earlier", sso_issuer="https://login.example.com", sso_subject="u-1")
    provider.person |= {"preferred_username": "Admin", "email": admin.email}
    user = sign_in_by_sso().wsgi_request.user
    assert (user.username, user.is_admin) == ("Admin-2", False)
    provider.person |= {"preferred_username": "renamed", "given_name": "Inês\0", "family_name": "Sá"}
    again = sign_in_by_sso().wsgi_request.user
    assert (again, str(again)) == (user, "Inês Sá")


def test_a_name_that_is_counted_as_anothers_does_not_lift_their_lock_out(provider):
    make_user("ross", "payer")
    for _ in range(5):
        sign_in("ross", "wrong")
    provider.person["preferred_username"] = "roß"
    assert (is_signed_in(sign_in_by_sso().client), is_signed_in(sign_in("ross").client)) == (True, False)


def test_an_admin_can_shut_them_out_but_give_them_no_password_or_role(provider, admin):
    client = sign_in_by_sso().client
    assert client.get(url("password")).url == client.get(url("add_second_factor")).url == url("account")
    for change in ({"values": {}, "password": "another-horse-7"}, {"values": {"is_admin": True}}):
        with pytest.raises(RefusedError, match="identity provider"):
            users.save_user(user_id=ines().pk, actor=admin, **change)
    values = form_values(signed_in(admin).get(url("person", ines())), "//form[@id='dialog-form']")
    del values["is_active"]
    signed_in(admin).post(url("person", ines()), values)
    assert "not active" in text(sign_in_by_sso())
    assert (is_signed_in(client), ines().has_usable_password()) == (False, False)


def test_a_token_that_is_not_for_this_sign_in_is_refused(provider):
    faults = [
        ("iss", "https://example.com"),
        ("iss", f"{provider.issuer}/"),
        ("aud", "other"),
        ("aud", [CLIENT_ID, "other"]),
        ("azp", "other"),
        ("exp", 1),
        ("nonce", "old"),
        ("sub", ""),
    ]
    for claim, value in faults:
        provider.token = {claim: value}
        assert "gave a token" in text(sign_in_by_sso()), claim
    provider.token = {}
    for provider.signer in [
        (rsa.generate_private_key(65537, 2048), "RS256"),
        ("s" * 32, "HS256"),
        (None, "none"),
    ]:
        assert "gave a token" in text(sign_in_by_sso())
    assert User.objects.count() == 1


def test_a_token_that_we_asked_for_is_refused_if_it_is_for_another_audience(provider):
    provider.token = {"aud": "other", "azp": CLIENT_ID}
    assert "gave a token" in text(sign_in_by_sso())


def test_claims_that_come_without_an_id_token_sign_nobody_in(provider, monkeypatch, settings):
    claims = {"iss": provider.issuer, "sub": "7", "email": "a@example.com", "groups": [*settings.OIDC.roles]}
    monkeypatch.setattr(provider, "redeem", lambda *args: (200, {"access_token": "a", "userinfo": claims}))
    assert not is_signed_in(sign_in_by_sso().client)


def test_a_token_for_several_audiences_is_taken_if_we_asked_for_it(provider):
    for provider.token in ({"aud": [CLIENT_ID]}, {"aud": [CLIENT_ID, "other"], "azp": CLIENT_ID}):
        assert is_signed_in(sign_in_by_sso().client)


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(provider):
    mine, other = Client(), Client()
    answer = start_sso(mine)
    start_sso(other)
    assert [client.get(answer).status_code for client in (other, Client(), mine, mine)] == [
        403,
        403,
        302,
        403,
    ]
    assert "cancelled" in text(other.get(start_sso(other).replace("code=", "error=")))


def test_a_provider_that_is_down_or_set_up_wrongly_gives_a_clear_page(provider, settings):
    provider.token = {"_claim_names": {"groups": "src1"}}
    assert "too many" in text(sign_in_by_sso())
    settings.OIDC = dataclasses.replace(settings.OIDC, secret="wrong")
    assert "invalid_client" in text(sign_in_by_sso())
    provider.discovery = {"issuer": "https://example.com"}
    assert "another issuer" in text(Client().get(url("start_sso")))
    settings.OIDC = dataclasses.replace(settings.OIDC, issuer=f"http://{LOOPBACK}:{free_port()}")
    response = Client().get(url("start_sso"))
    assert (response.status_code, "cannot be reached" in text(response)) == (503, True)


def test_a_provider_cannot_widen_the_algorithms_or_name_an_unencrypted_address(provider):
    provider.discovery = {"id_token_signing_alg_values_supported": ["HS256", "none"]}
    for provider.signer in [("s" * 32, "HS256"), (None, "none")]:
        assert "gave a token that is not valid (unsupported_algorithm)" in text(sign_in_by_sso())
    provider.discovery = {"token_endpoint": f"ftp://{LOOPBACK}/token"}
    assert "not encrypted" in text(Client().get(url("start_sso")))


def test_a_rotated_key_is_trusted_at_once_and_the_withdrawn_one_is_not(provider, monkeypatch):
    assert is_signed_in(sign_in_by_sso().client)
    monkeypatch.setattr(identity, "KEY", rsa.generate_private_key(65537, 2048))
    assert "bad_signature" in text(sign_in_by_sso())
    provider.signer = (identity.KEY, "PS256")
    assert is_signed_in(sign_in_by_sso().client)


def test_an_access_token_that_lasts_under_a_minute_still_fetches_userinfo(provider, monkeypatch):
    redeem = provider.redeem
    monkeypatch.setattr(provider, "redeem", lambda *args: (200, redeem(*args)[1] | {"expires_in": 30}))
    provider.token = {"groups": []}
    assert is_signed_in(sign_in_by_sso().client)


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ((400, {"error": f"bad {SECRET}", "error_description": SECRET}), "no reason given"),
        ((502, {"error": SECRET}), "answered with an error (502)"),
        ((200, [SECRET]), "not understood"),
        ((200, {"access_token": SECRET}), "not understood"),
        ((200, {"access_token": SECRET, "id_token": 7}), "not valid"),
    ],
)
def test_a_bad_token_reply_is_explained_but_never_quoted(provider, monkeypatch, caplog, reply, problem):
    monkeypatch.setattr(provider, "redeem", lambda *args: reply)
    page = text(sign_in_by_sso())
    assert problem in page
    assert SECRET not in page + caplog.text


def test_a_private_certificate_authority_is_trusted_through_ssl_cert_file(
    provider, settings, monkeypatch, certificate
):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    provider.socket = context.wrap_socket(provider.socket, server_side=True)
    provider.issuer = provider.issuer.replace("http:", "https:")
    settings.OIDC = dataclasses.replace(settings.OIDC, issuer=provider.issuer)
    assert "untrusted certificate" in text(Client().get(url("start_sso")))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert Client().get(url("start_sso")).url.startswith(provider.issuer)


def test_without_a_provider_the_sso_routes_are_not_found(db):
    assert Client().get(url("start_sso")).status_code == Client().get(url("finish_sso")).status_code == 404


def test_a_wrong_variable_is_named(provider, monkeypatch):
    assert list(signin.ROLES) == Role.values
    for name, value in [("ROLES", "finance=boss"), ("ISSUER", "http://example.com"), ("CLIENT_ID", "")]:
        monkeypatch.setenv(f"INVOICEFLOW_OIDC_{name}", value)
        with pytest.raises(ImproperlyConfigured, match=f"INVOICEFLOW_OIDC_{name}"):
            signin.oidc_provider()


def test_a_token_works_only_within_a_week_of_its_owners_last_sign_in(provider, admin):
    sign_in_by_sso()
    owners = ines(), admin
    secrets = [api_tokens.create(name="ERP", scopes=["invoices:read"], days=90, actor=o) for o in owners]
    assert all(map(api_tokens.authenticate, secrets))
    User.objects.update(last_login=timezone.now() - timedelta(days=8))
    assert [bool(api_tokens.authenticate(each)) for each in secrets] == [False, True]
    sign_in_by_sso()
    assert all(map(api_tokens.authenticate, secrets))
