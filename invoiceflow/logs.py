"""Log lines that hold no document text."""

import copy
import logging
import traceback
from typing import Any


class SafeFormatter(logging.Formatter):
    """Shows an exception's type and stack, but not its message, which may quote a row or a document."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record = copy.copy(record)
        record.exc_text = None  # Another handler's formatter may have left its own text here.
        if record.exc_info and isinstance(arguments := record.args, dict) and "exc" in arguments:
            # Celery repeats a failed task's exception in its message.
            record.args = {**arguments, "exc": "see below"}
        return super().format(record)

    def formatException(self, ei: Any) -> str:  # noqa: N802 - the name is the standard library's.
        kind, _, stack = ei
        return "".join(traceback.format_tb(stack)) + getattr(kind, "__qualname__", "")
