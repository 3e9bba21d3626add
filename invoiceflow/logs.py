"""Log lines that hold no document text."""

import logging
import traceback
from typing import Any


class SafeFormatter(logging.Formatter):
    """Shows an exception's type and stack, but not its message, which may quote a row or a document."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatException(self, ei: Any) -> str:  # noqa: N802 - the name is the standard library's.
        kind, _, stack = ei
        return "".join(traceback.format_tb(stack)) + getattr(kind, "__qualname__", "")
