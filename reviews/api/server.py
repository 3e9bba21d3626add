"""A Waitress server that uses the API's error format when it refuses an API request itself."""

from typing import Any

import waitress.server
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from waitress.utilities import Error

from extraction.limits import megabytes
from reviews.api import PREFIX
from reviews.api.problems import ApiError, Problem


class _JsonError(Error):
    def __init__(self, original: Error, error: ApiError) -> None:
        self.status, self.error = f"{original.code} {original.reason}", error

    def to_response(self, ident: str | None = None) -> Any:
        return self.status, [("Content-Type", "application/json")], self.error.body


class _ErrorTask(ErrorTask):
    def execute(self) -> None:
        request: Any = self.request
        if getattr(request, "path", "").startswith(PREFIX):  # A garbled request has no path.
            limit = megabytes(request.adj.max_request_body_size)
            errors = {
                413: ApiError(Problem.TOO_LARGE, f"A request must be under {limit}."),
                500: ApiError(Problem.SERVER_ERROR),
            }
            error = errors.get(request.error.code, ApiError(Problem.MALFORMED, request.error.body))
            request.error = _JsonError(request.error, error)
        super().execute()


class _Channel(HTTPChannel):
    error_task_class = _ErrorTask


def create_server(application: Any, **options: Any) -> Any:
    listeners: dict[int, Any] = {}
    server = waitress.server.create_server(application, map=listeners, **options)
    for listener in listeners.values():
        listener.channel_class = _Channel
    return server
