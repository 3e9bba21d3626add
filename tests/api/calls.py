"""Calling the API as a program would."""

import uuid

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from reviews.accounts.services import api_tokens
from tests.support.people import the


def make_token(person, scopes=None, name=None):
    """The row and its secret. `person` is a user or the name of a role; by default it has all they may."""
    owner = the(person) if isinstance(person, str) else person
    scopes = scopes or api_tokens.allowed_scopes(owner)
    secret = api_tokens.create(name=name or uuid.uuid4().hex, scopes=scopes, days=30, actor=owner)
    return owner.api_tokens.first(), secret


class Program:
    def __init__(self, person, scopes=None, name=None):
        self.token, self.secret = make_token(person, scopes, name)
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.secret}"})

    def get(self, path, **query):
        return self.client.get(f"/api/v1{path}", query)

    def post(self, path, body="", key=None):
        headers = {"Idempotency-Key": key} if key else {}
        return self.client.post(f"/api/v1{path}", body, "application/json", headers=headers)

    def patch(self, path, body):
        return self.client.patch(f"/api/v1{path}", body, "application/json")

    def upload(self, data, key=None, name="a.pdf"):
        headers = {"Idempotency-Key": key} if key else {}
        return self.client.post(
            "/api/v1/documents", {"file": SimpleUploadedFile(name, data)}, headers=headers
        )


def ok(response):
    assert response.status_code in (200, 201), response.content
    return response.json()


def refusal(response):
    """As in "409 stale", once the error is seen to have the one shape."""
    assert response["Content-Type"] == "application/json"
    ((name, error),) = response.json().items()
    assert (name, list(error)) == ("error", ["code", "message", "details"])
    assert error["message"]
    assert all(list(detail) == ["field", "message"] for detail in error["details"])
    return f"{response.status_code} {error['code']}"


def faulty_fields(response):
    assert refusal(response) == "422 invalid"
    return [detail["field"] for detail in response.json()["error"]["details"]]


def seen(invoice, **more):
    return {"round": invoice.round.number, "digest": invoice.round.digest, "step": invoice.round.step, **more}
