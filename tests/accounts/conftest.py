"""A clock that tests can move, an identity provider, and outgoing mail."""

import pytest
import time_machine
from django.utils import timezone

from invoiceflow import signin
from reviews.notifications.services import email_outbox
from tests.support.identity import identity_provider


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def provider(admin, settings, monkeypatch):
    with identity_provider() as server:
        for name, value in server.environment("finance=reviewer,payer; CN=Board,DC=example=manager").items():
            monkeypatch.setenv(name, value)
        settings.OIDC, server.person["groups"] = signin.oidc_provider(), ["finance", "choir"]
        yield server


@pytest.fixture
def mail_server(smtp, admin, monkeypatch):
    monkeypatch.setattr("reviews.accounts.views.signin.RESET_ANSWER_SECONDS", 0)
    email_outbox.save_server(values=smtp.values(), actor=admin)
    return smtp
