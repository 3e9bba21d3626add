"""A seeded schemathesis run. API_EXAMPLES=300 makes it a long one.

Random ids and digests would only meet 404 and 409, so requests are aimed at real rows in every state.
"""

import os
import random
from collections import defaultdict

import hypothesis
import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from reviews.accounts.models import Role
from reviews.invoices.models import Invoice
from tests.api.calls import make_token, seen
from tests.api.office import undone
from tests.support.people import make_user

EXAMPLES = int(os.environ.get("API_EXAMPLES", "4"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
QUOTED = {"revision", "round", "digest", "step", "supplier_id", "paying_account_id", "invoice_ids"}


def aim(case, call, rng):
    """Half go to the row that suits the operation, and half to any of its kind."""
    known = call.body or {}
    if call.row:
        row = rng.choice([call.row, rng.choice(type(call.row).objects.order_by("pk"))])
        case.path_parameters = {name: 1 if name == "line" else row.pk for name in case.path_parameters}
        if isinstance(row, Invoice):
            known = known | {"revision": row.revision} | (seen(row) if row.round else {})
    if isinstance(case.body, dict):
        case.body = case.body | {name: known[name] for name in QUOTED & set(case.body) & set(known)}


def input_schema(operation):
    raw = operation.definition.raw
    return str([raw.get("requestBody"), [each for each in raw["parameters"] if each["in"] != "path"]])


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.slow
def test_no_request_gives_a_server_error_or_an_answer_that_the_document_does_not_declare(
    calls, kept_connection
):
    _, secret = make_token(make_user("fuzzer", *Role.values))
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    statuses, rng = defaultdict(set), random.Random(7)

    def fuzz(operation, mode):
        name = operation.definition.raw["operationId"]

        @hypothesis.seed(7)
        @hypothesis.settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def run(case):
            aim(case, calls[name], rng)
            with undone():
                calls[name].prepare()
                response = case.call(headers={"Authorization": f"Bearer {secret}"})
            statuses[name].add(response.status_code)
            case.validate_response(response, checks=CHECKS)

        run()

    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in operations:
        fuzz(operation, GenerationMode.POSITIVE)
    # Input that breaks its schema never reaches the operation, so one of those that share it is enough.
    for operation in {input_schema(each): each for each in operations}.values():
        fuzz(operation, GenerationMode.NEGATIVE)

    assert set(statuses) == set(calls)
    assert all(found - {401, 403, 404} for found in statuses.values())
    succeeded = [name for name, found in statuses.items() if found & {200, 201}]
    assert len(succeeded) > 0.7 * len(calls), set(calls) - set(succeeded)
