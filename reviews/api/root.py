"""The API's routers, and the OpenAPI document that describes them."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import pydantic_core
from django.http import HttpRequest
from ninja import NinjaAPI
from ninja.operation import Operation
from ninja.parser import Parser

from reviews.api import PREFIX, errors
from reviews.api.access import Token, as_token_owner
from reviews.api.problems import Problem
from reviews.approvals import api as approvals
from reviews.audit import api as events
from reviews.invoices.api import actions, invoices
from reviews.payments.api import payments
from reviews.purchasing import api as orders
from reviews.reviewing import api as review
from reviews.suppliers import api as suppliers

ROUTERS = [
    module.router for module in (invoices, review, approvals, actions, suppliers, orders, payments, events)
]
DESCRIPTION = (
    "Send a token as `Authorization: Bearer ift_…`. It acts as its owner, within its scopes. "
    "Amounts are decimal strings, dates are ISO 8601 and times are in UTC. "
    "Operations, fields and the values of lists of codes may be added, so ignore those that you do not know."
)


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


ERROR_SCHEMA = _object(
    error=_object(
        code={"type": "string", "enum": [problem.code for problem in Problem]},
        message={"type": "string", "description": "A sentence for a person. Its wording may change."},
        details={"type": "array", "items": _object(field={"type": "string"}, message={"type": "string"})},
    )
)


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        """Unlike the standard library's parser, this one refuses NaN, lone surrogates and deep nesting."""
        return pydantic_core.from_json(request.body, allow_inf_nan=False)


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def on_exception(self, request: HttpRequest, exc: Any) -> Any:
        return errors.to_api_error(exc).response()


api = Api(
    title="InvoiceFlow API", version="1", description=DESCRIPTION, openapi_url=None, parser=StrictParser()
)
api.add_decorator(as_token_owner)
for _router in ROUTERS:
    api.add_router("", _router)


def operation_tokens() -> Iterator[tuple[str, Token]]:
    """Each operation's id and token requirement."""
    for router in ROUTERS:
        for view in router.path_operations.values():
            for operation in view.operations:
                assert isinstance(operation.auth_param, Token)
                yield api.get_openapi_operation_id(operation), operation.auth_param


@cache
def openapi_document() -> dict[str, Any]:
    """Ninja's document, plus the scope, roles and errors of each operation."""
    openapi: dict[str, Any] = json.loads(json.dumps(api.get_openapi_schema(path_prefix=PREFIX)))
    responses = {str(problem.status): _error_response(problem.status) for problem in Problem}
    openapi["components"]["schemas"]["Error"] = ERROR_SCHEMA
    openapi["components"]["responses"] = responses
    tokens = dict(operation_tokens())
    for methods in openapi["paths"].values():
        for operation in methods.values():
            token = tokens[operation["operationId"]]
            operation["summary"] = operation["summary"].capitalize()
            operation["description"] = " ".join(operation.get("description", "").split())
            operation["security"] = [{Token.__name__: [token.scope.value]}]
            operation["x-roles"] = [role.value for role in token.roles]
            operation["responses"] |= {code: {"$ref": f"#/components/responses/{code}"} for code in responses}
    return openapi


def _error_response(status: int) -> dict[str, Any]:
    response: dict[str, Any] = {
        "description": " ".join(f"`{p.code}`: {p.meaning}" for p in Problem if p.status == status),
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
    }
    if status == Problem.RATE_LIMITED.status:
        response["headers"] = {"Retry-After": {"required": True, "schema": {"type": "integer"}}}
    return response
