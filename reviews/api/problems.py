"""The API's error format and error codes."""

import json
from collections.abc import Iterable, Mapping
from enum import Enum

from django.http import HttpResponse


class Problem(Enum):
    MALFORMED = 400, "The request cannot be parsed."
    UNAUTHENTICATED = 401, "The token is missing, unknown, expired or revoked, or its owner must sign in."
    MISSING_SCOPE = 403, "The token lacks the operation's scope."
    FORBIDDEN = 403, "The token's owner is not allowed to do this, by role or by separation of duties."
    NOT_FOUND = 404, "There is nothing at this address."
    METHOD_NOT_ALLOWED = 405, "This address does not take that method."
    STALE = 409, "The resource has changed since you read it. Read it again."
    OPEN_FINDINGS = 409, "Some findings are neither fixed nor waived."
    KEY_REUSED = 409, "The Idempotency-Key has been used for something else."
    TOO_LARGE = 413, "The request is larger than its limit."
    UNSUPPORTED_MEDIA_TYPE = 415, "The body is not of the type that the operation takes."
    INVALID = 422, "Some values are missing or not valid."
    REFUSED = 422, "The request would break a rule, which the message names."
    RATE_LIMITED = 429, "The token has made too many requests. Wait for Retry-After seconds."
    SERVER_ERROR = 500, "Something went wrong in InvoiceFlow. Its log has the details."
    UNAVAILABLE = 503, "File storage or the database is not answering. Try again later."

    def __init__(self, status: int, meaning: str) -> None:
        self.status, self.meaning, self.code = status, meaning, self.name.lower()


class ApiError(Exception):
    """`details` pairs a location in the request, such as "lines.0.amount", with what is wrong there."""

    def __init__(
        self,
        problem: Problem,
        message: str = "",
        *,
        details: Iterable[tuple[str, str]] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message or problem.meaning)
        self.problem, self.details, self.headers = problem, list(details), dict(headers or {})

    @property
    def body(self) -> bytes:
        details = [{"field": field, "message": message} for field, message in self.details]
        error = {"code": self.problem.code, "message": str(self), "details": details}
        return json.dumps({"error": error}).encode()

    def response(self) -> HttpResponse:
        return HttpResponse(self.body, "application/json", self.problem.status, headers=self.headers)


def validation_error(*details: tuple[str, str]) -> ApiError:
    field, message = details[0]
    return ApiError(Problem.INVALID, f"{field}: {message}", details=details)
